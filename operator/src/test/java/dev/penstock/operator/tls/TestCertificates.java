package dev.penstock.operator.tls;

import java.time.Instant;
import java.util.List;

/** Certificates for tests of other packages, without a Secret. */
public final class TestCertificates {
  private TestCertificates() {}

  public static CertificateManager.Current forLoopback() {
    Instant now = Instant.now();
    CertificateAuthorities authorities = CertificateAuthorities.NONE.rotated(now);
    return new CertificateManager.Current(
        authorities.serving(null, List.of("127.0.0.1"), now), authorities.bundle());
  }
}
