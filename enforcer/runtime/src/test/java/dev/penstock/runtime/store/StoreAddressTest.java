package dev.penstock.runtime.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.penstock.runtime.settings.EnforcerSettings;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StoreAddressTest {
  @Test
  void everyNodeGetsTheCredentialsAndNoLogLineDoes() {
    StoreAddress address =
        EnforcerSettings.parseStore(
            "rediss://ann:s%40cret@a:1/2?sentinel=main&node=b:2&timeout=1s\n");

    assertThat(address.endpoints())
        .containsExactly("rediss://ann:s%40cret@a:1/2", "rediss://ann:s%40cret@b:2/2");
    assertThat(address.sentinelMaster()).isEqualTo("main");
    assertThat(address.timeout()).isEqualTo(Duration.ofSeconds(1));
    assertThat(address).hasToString("rediss://a:1/2");
  }

  @ParameterizedTest
  @CsvSource({
    "/db, database's number",
    "?clustr=true, unknown option",
    "?cluster=yes, cluster=true",
    "?sentinel, master's name",
    "?cluster=true&sentinel=m, exclude each other",
    "?node=b:1, needs cluster or sentinel",
    "?cluster=true&node=b/c, HOST:PORT",
    "?secret@b, write ? as %3F",
    "'#secret@b', # as %23",
    "?cluster=true&node=b:70000, up to 65535",
    "?cluster=true&node=[1:], HOST:PORT",
    "?timeout=1h, from 1ms to 10s",
    "?timeout=soon, timeout"
  })
  void aBadOptionIsNamedWithoutThePassword(String rest, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> EnforcerSettings.parseStore("redis://:secret@a:1" + rest))
        .withMessageContaining(cause)
        .withMessageNotContaining("secret");
  }
}
