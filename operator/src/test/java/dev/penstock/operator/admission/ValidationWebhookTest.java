package dev.penstock.operator.admission;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class ValidationWebhookTest {
  private static JsonNode policy(String scope, String bucket) throws IOException {
    return Reviews.YAML.readTree(
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: shop, namespace: shop, uid: "1", generation: 1, managedFields: [{}]}
        spec:
          selector: {}
          limits: [{name: api, rate: {scope: %s, total: %s}}]
        status: {observedGeneration: -1}
        """
            .formatted(scope, bucket));
  }

  @Test
  void admitsAValidPolicyUnchanged() throws IOException {
    JsonNode response = Reviews.validate(policy("Pod", "{limit: 30, per: 1s}"), null);

    assertThat(response.path("allowed").asBoolean(false)).isTrue();
    assertThat(response.has("patch")).isFalse();
  }

  @Test
  void refusesAnInvalidOneNamingEveryField() throws IOException {
    JsonNode response = Reviews.validate(policy("Pod", "{limit: 30m, per: soon}"), null);

    assertThat(response.path("allowed").asBoolean(false)).isFalse();
    assertThat(response.at("/status/message").asString(""))
        .contains("spec.limits[0].rate.total.limit", "30M", "spec.limits[0].rate.total.per");
  }

  @Test
  void refusesOneThatWouldNotFitBesideTheOthersButNotBesideItself() throws IOException {
    var policy = (ObjectNode) policy("Pod", "{limit: 30, per: 1s}");
    ArrayNode exempt = policy.withArray("/spec/exempt");
    IntStream.range(0, 600)
        .forEach(i -> exempt.addObject().put("path", "/" + i + "x".repeat(1000)));

    assertThat(Reviews.validate(policy, null).at("/status/message").asString(""))
        .contains("504 KiB are free");

    policy.withObject("/metadata").put("name", "half");
    assertThat(Reviews.validate(policy, null).path("allowed").asBoolean(false)).isTrue();
  }

  @Test
  void passesOnWarnings() throws IOException {
    JsonNode response = Reviews.validate(policy("Cluster", "{limit: 30, per: 1d}"), null);

    assertThat(response.path("allowed").asBoolean(false)).isTrue();
    assertThat(response.at("/warnings/0").asString("")).contains("store");
  }

  @Test
  void letsTheMetadataOfAnInvalidPolicyChange() throws IOException {
    JsonNode invalid = policy("Pod", "{limit: 30m, per: 1s}");

    assertThat(Reviews.validate(invalid, invalid).path("allowed").asBoolean(false)).isTrue();
  }
}
