package dev.penstock.embedded;

import dev.penstock.engine.Engine;
import dev.penstock.engine.Ticket;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A ticket that can pass from one owner to the next, each with its own way of being woken. */
final class Pass {
  final Ticket ticket;

  private volatile @Nullable Runnable wake;

  Pass(Engine engine) {
    ticket = engine.newTicket(this::wake);
  }

  /** A wake that comes before this is lost, so poll once afterwards. */
  void onWake(@Nullable Runnable task) {
    wake = task;
  }

  /** Whether the admitted request has nothing to give back, to charge or to tell its client. */
  boolean isFree() {
    return !ticket.needsFinish() && !ticket.hasHeaders();
  }

  Map<String, String> headers() {
    Map<String, String> headers = new LinkedHashMap<>();
    ticket.addHeaders(headers::put);
    return headers;
  }

  private void wake() {
    Runnable task = wake;
    if (task != null) {
      task.run();
    }
  }
}
