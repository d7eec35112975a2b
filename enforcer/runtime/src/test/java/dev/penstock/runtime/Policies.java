package dev.penstock.runtime;

import dev.penstock.engine.SimpleRequest;
import dev.penstock.engine.Ticket;
import dev.penstock.report.Report.PolicyReport;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;

/** Small policies, and ways to see what an enforcer makes of them. */
final class Policies {
  private Policies() {}

  /** Gives pods labelled {@code app=shop} so many requests a minute to the path {@code /NAME}. */
  static String rate(String name, long generation, Object limit) {
    return """
        {"apiVersion": "penstock.dev/v1alpha1", "kind": "ThrottlePolicy",
         "metadata": {"name": "%s", "generation": %d},
         "spec": {"selector": {"matchLabels": {"app": "shop"}}, "limits": [
          {"name": "api", "match": [{"path": "/%s"}], "key": [{"header": "X-Key"}],
           "rate": {"scope": "Cluster", "total": {"limit": "%s", "per": "1m"}}}]}}
        """
        .formatted(name, generation, name, limit);
  }

  /** The same with a limit of 5, and regexes that are short but take 56 KiB each. */
  static String heavy(String name, long generation, int regexes) {
    String match = "{\"headers\": [{\"name\": \"a\", \"regex\": \"a{1000}\"}]}";
    String exempt = String.join(",", Collections.nCopies(regexes, match));
    return rate(name, generation, 5)
        .replace("\"limits\"", "\"exempt\": [" + exempt + "], \"limits\"");
  }

  /** How many of so many requests are admitted. */
  static int admitted(Enforcer enforcer, String path, int requests) {
    Ticket ticket = enforcer.engine().newTicket(() -> {});
    var request = new SimpleRequest("GET", path, Map.of("x-key", List.of("secret")), null);
    int admitted = 0;
    for (int i = 0; i < requests; i++) {
      admitted += ticket.admit(request) == Ticket.State.ADMITTED ? 1 : 0;
      ticket.finish(Ticket.Ending.SERVED);
    }
    return admitted;
  }

  /** Each policy as {@code name@generation}, with a {@code !} if it has an error. */
  static List<String> policyStates(Enforcer enforcer) {
    return enforcer.report().policies().stream().map(Policies::policyStates).toList();
  }

  private static String policyStates(PolicyReport policy) {
    return policy.name() + "@" + policy.generation() + (policy.error() == null ? "" : "!");
  }

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(assertion);
  }
}
