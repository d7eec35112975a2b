package dev.penstock.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.penstock.policy.LimitId;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class NamespaceConfigTest {
  private static final NamespaceConfig CONFIG =
      new NamespaceConfig(
          Map.of("shop", "{\"a\":1}", "index", "{}"),
          Map.of("shop", 3),
          Set.of(new LimitId("shop", "queue")),
          new NamespaceConfig.Operator("https://penstock.system.svc:443", "line 1\nline 2\n"));

  /** Running pods read this text, so a change to it needs a new version. */
  @Test
  void versionOneIsSpelledLikeThis() {
    assertThat(CONFIG.encode())
        .isEqualTo(
            Map.of(
                "shop.policy.json",
                "{\"a\":1}",
                "index.policy.json",
                "{}",
                "index.json",
                """
                {"version":1,"policies":[{"name":"index"},{"name":"shop","readyPods":3}],\
                "pausedPools":[{"policy":"shop","limit":"queue"}],\
                "operator":{"url":"https://penstock.system.svc:443","ca":"line 1\\nline 2\\n"}}"""));
    assertThat(NamespaceConfig.decode(CONFIG.encode())).isEqualTo(CONFIG);
  }

  @Test
  void aLostEntryIsAnErrorAndNotADeletion() {
    for (String key : CONFIG.encode().keySet()) {
      var data = new HashMap<>(CONFIG.encode());
      data.remove(key);
      assertThatIllegalArgumentException()
          .isThrownBy(() -> NamespaceConfig.decode(data))
          .withMessage("the entry " + key + " is missing");
    }
  }

  @Test
  void aLostEntrysNameCannotForgeALogLine() {
    String index = "{\"version\":1,\"policies\":[{\"name\":\"a\\nb\"}]}";
    assertThatIllegalArgumentException()
        .isThrownBy(() -> NamespaceConfig.decode(Map.of("index.json", index)))
        .withMessage("the entry a\\u000ab.policy.json is missing");
  }

  @Test
  void newFieldsAreSkippedButANewVersionIsRefused() {
    assertThat(
            NamespaceConfig.decode(Map.of("index.json", "{\"version\":1,\"later\":[{\"x\":1.5}]}")))
        .isEqualTo(NamespaceConfig.EMPTY);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> NamespaceConfig.decode(Map.of("index.json", "{\"version\":2}")))
        .withMessage("version: this release reads version 1, not 2");
  }

  @Test
  void theLongestNamesGetDistinctValidKeys() {
    String one = NamespaceConfig.entryOf("a".repeat(253));
    assertThat(one).matches("[-._a-zA-Z0-9]{1,253}");
    assertThat(one).isNotEqualTo(NamespaceConfig.entryOf("a".repeat(252) + "b"));
  }
}
