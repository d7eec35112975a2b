package dev.penstock.operator.tls;

import static dev.penstock.operator.Fixtures.NOW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CertificateAuthoritiesTest {
  private static final List<String> HOSTS = List.of("penstock.system.svc", "10.0.0.7", "fd00::7");

  @Test
  void forSevenYearsEveryCertificateIsTrustedByPeersThatAreHalfADayBehind() {
    CertificateAuthorities told = CertificateAuthorities.NONE.rotated(NOW);
    CertifiedKey server = null;
    var signers = new HashSet<Instant>();
    for (int halfDay = 0; halfDay < 2 * 365 * 7; halfDay++) {
      Instant now = NOW.plus(Duration.ofHours(12L * halfDay));
      CertificateAuthorities current = told.rotated(now);
      server = current.serving(server, HOSTS, now);

      CertifiedKey signer =
          told.all().stream().filter(server::isSignedBy).findFirst().orElseThrow();
      assertThat(signer.expiresAt()).isAfter(server.expiresAt());
      assertThat(server.expiresAt()).isAfter(now.plus(Duration.ofDays(19)));
      assertThat(current.all()).hasSizeLessThanOrEqualTo(2);
      signers.add(signer.madeAt());
      told = current;
    }
    assertThat(signers).hasSize(4);
  }

  @Test
  void aCertificateMadeByAClockThatIsAheadIsValidNow() {
    Instant ahead = NOW.plus(Duration.ofDays(2));

    assertThat(CertificateAuthorities.NONE.rotated(NOW).serving(null, HOSTS, ahead).validFrom())
        .isBefore(NOW);
  }

  @Test
  void anOperatorThatWasAwayForYearsStartsAfresh() {
    Instant late = NOW.plus(Duration.ofDays(4 * 365));

    assertThat(CertificateAuthorities.NONE.rotated(NOW).rotated(late).all())
        .extracting(CertifiedKey::madeAt)
        .containsExactly(late);
  }

  @Test
  void theSecretReadsBackTheSameSoThatReplicasDoNotRewriteIt() {
    Map<String, String> data =
        CertificateAuthorities.NONE.rotated(NOW).rotated(NOW.plus(Duration.ofDays(800))).encode();

    assertThat(CertificateAuthorities.decode(data).encode()).isEqualTo(data);
    assertThat(CertificateAuthorities.decode(data).bundle()).doesNotContain("PRIVATE");
  }

  @Test
  void aDamagedSecretIsAnError() {
    var data = new HashMap<>(CertificateAuthorities.NONE.rotated(NOW).encode());
    data.put("authority-0.pem", CertificateAuthorities.base64("-----BEGIN CERTIFICATE-----\nabc"));

    assertThatIllegalArgumentException().isThrownBy(() -> CertificateAuthorities.decode(data));
    assertThatIllegalArgumentException().isThrownBy(() -> CertificateAuthorities.decode(Map.of()));
  }
}
