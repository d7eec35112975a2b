package dev.penstock.operator.tls;

import java.time.Instant;
import java.util.List;

/** Certificates for tests of other packages, without a Secret. */
public final class TestCertificates {
  private TestCertificates() {}

  public static Certificates.Current forLoopback() {
    Instant now = Instant.now();
    Authorities authorities = Authorities.NONE.rotated(now);
    return new Certificates.Current(
        authorities.serving(null, List.of("127.0.0.1"), now), authorities.bundle());
  }
}
