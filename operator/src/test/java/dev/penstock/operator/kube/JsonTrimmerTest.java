package dev.penstock.operator.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.operator.resources.ThrottlePolicy;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonTrimmerTest {
  @Test
  void aListsPodsLoseTheirSpecAndManagedFieldsButNoLabelOfThoseNames() {
    String labels = "'labels':{'spec':'a','managedFields':'b','kind':'c'}";

    assertThat(
            trim(
                "{'kind':'PodList','items':[{'metadata':{"
                    + labels
                    + ",'managedFields':[{}]},"
                    + "'spec':{'a':[1]},'status':{'podIP':'x','conditions':[{'type':'Ready'}]}}]}"))
        .isEqualTo(
            "{'kind':'PodList','items':[{'metadata':{"
                + labels
                + "},'status':{'conditions':[{'type':'Ready'}]}}]}");
  }

  @Test
  void aPolicysSpecBecomesOneStringHoweverLongOrDeep() {
    String spec =
        "{\"a\":"
            + "[".repeat(5000)
            + "]".repeat(5000)
            + ",\"b\":["
            + "1,".repeat(20_000)
            + "\"é\"]}";
    String json =
        "{\"apiVersion\":\"penstock.dev/v1alpha1\",\"kind\":\"ThrottlePolicy\",\"spec\":"
            + spec
            + "}";

    assertThat(new TrimmingSerialization().unmarshal(json, ThrottlePolicy.class).specJson())
        .isEqualTo(spec);
  }

  @Test
  void anyOtherListIsCutShort() {
    String event = "{'object':{'kind':'Service','spec':{'ports':[%s{}],'type':'x'}}}";

    assertThat(trim(event.formatted("{},".repeat(50_000))))
        .isEqualTo(event.formatted("{},".repeat(JsonTrimmer.MAX_ENTRIES - 1)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "Bad Gateway", "[1]", "{'items':[{", "{'items':7,'object':null}"})
  void anythingElseStaysAsItIs(String text) {
    assertThat(trim(text)).isEqualTo(text);
  }

  private static String trim(String singleQuoted) {
    byte[] json = singleQuoted.replace('\'', '"').getBytes(StandardCharsets.UTF_8);
    return new String(JsonTrimmer.trim(json), StandardCharsets.UTF_8).replace('"', '\'');
  }
}
