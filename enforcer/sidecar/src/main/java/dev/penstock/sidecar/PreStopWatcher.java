package dev.penstock.sidecar;

import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.PodEnvironment;
import dev.penstock.runtime.settings.StartException;
import java.io.File;
import java.time.Duration;

/**
 * Detects that the pod is terminating. The kubelet signals a sidecar only after the application has
 * stopped, too late to send kept-alive clients elsewhere, so a preStop hook leaves a file.
 */
final class PreStopWatcher {
  private static final Duration POLL = Duration.ofMillis(250);

  private PreStopWatcher() {}

  static void watch(PodEnvironment pod, SerialExecutor controlThread, Runnable onStopping) {
    File mark = pod.stoppingMark().toFile();
    // The hook also runs before a container is restarted.
    if (mark.exists() && !mark.delete()) {
      throw new StartException("cannot delete " + mark);
    }
    poll(mark, controlThread, onStopping);
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private static void poll(File mark, SerialExecutor controlThread, Runnable onStopping) {
    if (mark.exists()) {
      onStopping.run();
    } else {
      controlThread.after(POLL, () -> poll(mark, controlThread, onStopping));
    }
  }
}
