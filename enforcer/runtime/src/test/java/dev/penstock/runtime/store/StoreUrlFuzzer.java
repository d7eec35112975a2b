package dev.penstock.runtime.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.time.Duration;

/**
 * A store's URL gives endpoints that are URLs too, and nothing that is logged has its password. The
 * input has {@code $} where the password stands. No connection is made.
 */
public final class StoreUrlFuzzer {
  private static final String PASSWORD = "s3cr3t";

  private StoreUrlFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String written = new String(input, UTF_8);
    if (written.contains(PASSWORD)) {
      return;
    }
    // The password may be followed by anything, since people forget to escape it.
    String url = written.replaceFirst("^(rediss?://\\w*:[^$@]*)\\$(?=.*@)", "$1" + PASSWORD);
    StoreAddress address;
    try {
      address = StoreAddress.parse(url);
    } catch (IllegalArgumentException e) {
      assertThat(e.getMessage()).doesNotContain(PASSWORD).doesNotContainPattern("\\p{Cc}");
      return;
    }
    assertThat(address.toString()).doesNotContain(PASSWORD);
    assertThat(address.timeout()).isBetween(Duration.ofMillis(1), Duration.ofSeconds(10));
    for (String endpoint : address.endpoints()) {
      assertThat(URI.create(endpoint).getScheme()).isEqualTo(address.tls() ? "rediss" : "redis");
      assertThat(URI.create(endpoint).getPort()).isLessThan(65_536);
    }
  }
}
