package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.RealApiServer;
import dev.penstock.wire.PodReport;
import io.fabric8.kubernetes.api.model.Pod;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Stands in for the kubelet, which keeps short-lived tokens in each pod's volumes. */
final class Tokens {
  /** Kubernetes issues none shorter. */
  private static final Duration LIFE = Duration.ofMinutes(10);

  /** The API server forgives a token its first minute. */
  private static final Duration UNTIL_REFUSED = LIFE.plusSeconds(65);

  private final RealApiServer api;
  private final List<EnforcedPod> pods;
  private final Map<Path, String> first;
  private final long firstIssuedNanos;
  private long issuedNanos;
  private boolean invalidated;

  Tokens(RealApiServer api, List<EnforcedPod> pods) {
    this.api = api;
    this.pods = pods;
    first = issue();
    firstIssuedNanos = System.nanoTime();
  }

  synchronized void rotateIfDue() {
    if (!invalidated && System.nanoTime() - issuedNanos > LIFE.dividedBy(2).toNanos()) {
      issue();
    }
  }

  /** Brings the first tokens back. Until they have expired, their signatures are cut short. */
  synchronized void invalidate() {
    invalidated = true;
    boolean expired = System.nanoTime() - firstIssuedNanos > UNTIL_REFUSED.toNanos();
    first.forEach(
        (file, token) ->
            SystemUnderTest.replace(file, token.substring(0, token.length() - (expired ? 0 : 8))));
  }

  /** The next rotation is due at once. */
  synchronized void restore() {
    invalidated = false;
    issuedNanos = System.nanoTime() - LIFE.toNanos();
  }

  private Map<Path, String> issue() {
    var tokens = new HashMap<Path, String>();
    for (EnforcedPod pod : pods) {
      Pod object =
          api.client().pods().inNamespace(SystemUnderTest.NAMESPACE).withName(pod.name()).get();
      tokens.put(pod.folder().resolve("api/token"), api.token(object, LIFE.toSeconds()));
      tokens.put(
          pod.folder().resolve("operator/token"),
          api.token(object, LIFE.toSeconds(), PodReport.AUDIENCE));
    }
    tokens.forEach(SystemUnderTest::replace);
    issuedNanos = System.nanoTime();
    return tokens;
  }
}
