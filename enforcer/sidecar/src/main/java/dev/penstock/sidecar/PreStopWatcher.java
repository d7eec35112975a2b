package dev.penstock.sidecar;

import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.runtime.settings.StartException;
import java.io.File;
import java.time.Duration;

/**
 * Notices that the pod is ending. The kubelet signals a sidecar only after the application has
 * stopped, too late to send kept-alive clients elsewhere, so a preStop hook leaves a file.
 */
final class PreStopWatcher {
  private static final Duration POLL = Duration.ofMillis(250);

  private PreStopWatcher() {}

  static void watch(PodEnvironment pod, SerialExecutor keeper, Runnable onStopping) {
    File mark = pod.stoppingMark().toFile();
    // The hook also runs before a container is restarted.
    if (mark.exists() && !mark.delete()) {
      throw new StartException("cannot delete " + mark);
    }
    poll(mark, keeper, onStopping);
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private static void poll(File mark, SerialExecutor keeper, Runnable onStopping) {
    if (mark.exists()) {
      onStopping.run();
    } else {
      keeper.after(POLL, () -> poll(mark, keeper, onStopping));
    }
  }
}
