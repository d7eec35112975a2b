package dev.penstock.e2e.pool;

import static dev.penstock.e2e.pool.PoolClient.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.e2e.harness.Connection;
import dev.penstock.e2e.harness.Connection.Reply;
import dev.penstock.e2e.harness.Local;
import dev.penstock.e2e.pool.PoolClient.Usage;
import dev.penstock.testkit.Project;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The local API of one running enforcer. Each test has pools of its own. */
class PoolApiTest {
  private static final long MB = 1_000_000;
  private static final String POLICY =
      Project.read("examples/asset-pipeline.yaml")
          + ("  - " + Waiting.POOL + "\n")
          + """
            - {name: ids, pool: {maxItems: 100}}
            - {name: untouched, pool: {maxSize: 1G}}
            - {name: brief, pool: {maxItems: 1}}
            - {name: styled, refusal: {status: 507, type: "urn:full"}, pool: {maxItems: 1}}
            - {name: trial, mode: DryRun, pool: {maxItems: 1, refuseWhilePaused: [{path: /trial}]}}
          """;

  private static StandaloneEnforcer enforcer;
  private final PoolClient pools = new PoolClient(enforcer.apiPort);

  @BeforeAll
  static void start(@TempDir Path folder) {
    enforcer = new StandaloneEnforcer(folder, POLICY);
  }

  @AfterEach
  void hangUp() {
    pools.close();
  }

  @AfterAll
  static void stop() {
    enforcer.close();
  }

  @Test
  void theKnownAnswersOfTheAssetPipeline() {
    assertThat(pools.put("originals", "huge", 20_001 * MB).status()).isEqualTo(422);
    assertThat(pools.send("PUT", "originals/holds/0", "{\"size\": \"9000M\"}").status())
        .isEqualTo(201);
    assertThat(pools.put("originals", "large", 11_001 * MB).status()).isEqualTo(503);
    assertThat(pools.put("originals", "0", 20_000 * MB).status()).isEqualTo(200);
    assertThat(pools.put("derivatives", "crop", MB).status()).isEqualTo(201);

    for (int i = 0; i < 30; i++) {
      assertThat(pools.put("originals", "" + i, MB).status()).isEqualTo(i == 0 ? 200 : 201);
    }
    assertThat(enforcer.jvm().metrics())
        .contains("penstock_pool_items{limit=\"originals\",policy=\"pipeline\"} 30")
        .contains("penstock_pool_paused{limit=\"originals\",policy=\"pipeline\"} 1")
        .doesNotContain("penstock_pool_max_items{limit=\"storage\"");
    for (int i = 29; i >= 16; i--) {
      pools.delete("originals", "" + i);
      assertThat(pools.delete("originals", "" + i).status()).isEqualTo(204);
    }
    assertThat(pools.usage("originals")).isEqualTo(new Usage("Paused", 16, 16 * MB));
    Reply refused = pools.put("originals", "next", MB);
    assertThat(refused.headers()).containsKey("retry-after");
    assertThat(json(refused).at("/violated-policies/0").asString(""))
        .isEqualTo("pipeline/originals");
    assertThat(pools.send("PUT", "originals/holds/outside", "{\"force\": true}").status())
        .isEqualTo(201);

    pools.delete("originals", "outside");
    pools.delete("originals", "15");
    assertThat(pools.usage("originals")).isEqualTo(new Usage("Open", 15, 15 * MB));
  }

  @Test
  void idsOfAnyShapeWorkAndNeverCollide() {
    List<String> ids =
        List.of(
            "a/b",
            "A/b",
            "a//b",
            "a/b/",
            "a/./b",
            "a/../b",
            "b",
            "a%20b",
            "a+b",
            "a%252Fb",
            "a;b",
            "a",
            "a%3Fb",
            "%C3%A5",
            "a%CC%8A",
            "標本",
            "%F0%9F%A6%8B",
            "%C3%A5".repeat(512));

    assertThat(ids).allMatch(id -> pools.put("ids", id, 1).status() == 201);

    assertThat(List.of("a%2Fb", "a%2Bb", "å", "%E6%A8%99%E6%9C%AC"))
        .allMatch(sameId -> pools.put("ids", sameId, 1).status() == 200);
    assertThat(pools.usage("ids").items()).isEqualTo(ids.size());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          PUT    | untouched/holds/a          | {"size": -1}      | 400 | size:
          PUT    | untouched/holds/a          | {"size": "30m"}   | 400 | 30M
          PUT    | untouched/holds/a          | {"size": "900T"}  | 400 | 500T
          PUT    | untouched/holds/a          | {"size": 1e400}   | 400 | size:
          PUT    | untouched/holds/a          | {"size": "2G"}    | 422 | can never take
          PUT    | untouched/holds/a          | {"sise": 1}       | 400 | sise: is unknown
          PUT    | untouched/holds/a          | {"ttl": "0s"}     | 400 | ttl:
          PUT    | untouched/holds/a          | {"ttl": 5}        | 400 | ttl:
          PUT    | untouched/holds/a          | {"force": "yes"}  | 400 | force:
          PUT    | untouched/holds/a          | size=1            | 400 | not JSON
          PUT    | untouched/holds/           | {}                | 400 | id: must not be empty
          PUT    | untouched/holds            | {}                | 400 | id: must not be empty
          PUT    | untouched/holds/%FF        | {}                | 400 | id: must be percent-encoded
          PUT    | untouched/holds/100%       | {}                | 400 | id: must be percent-encoded
          PUT    | untouched/holds/a%00       | {}                | 400 | control characters
          PUT    | untouched/holds/a?v=2      | {}                | 400 | %3F
          PUT    | untouched/holds/a?wait=1h  | {}                | 400 | wait: must be from 0s to 5m
          PUT    | untouched/holds/a?wait=-1s | {}                | 400 | wait:
          PUT    | unknown/holds/a            | {}                | 404 | pipeline/unknown
          DELETE | unknown/holds/a            | {}                | 404 | pipeline/unknown
          GET    | unknown                    | {}                | 404 | pipeline/unknown
          GET    | untouched/items            | {}                | 404 | /holds/{id}
          POST   | untouched/holds/a          | {}                | 405 | PUT, DELETE
          PUT    | untouched                  | {}                | 405 | GET
          """)
  void badInputNamesItsCauseAndChangesNothing(
      String method, String path, String body, int status, String cause) {
    Reply reply = pools.send(method, path, body);

    assertThat(reply.status()).isEqualTo(status);
    assertThat(json(reply).get("detail").asString("")).contains(cause);
    assertThat(pools.usage("untouched")).isEqualTo(new Usage("Open", 0, 0));
  }

  @Test
  void anOverlongIdIsRefused() {
    assertThat(pools.put("untouched", "x".repeat(1025), 1).body()).contains("at most 1024 bytes");
  }

  @Test
  void aWaiterGetsRoomUnlessItHangsUp() {
    Waiting.check(enforcer.apiPort, enforcer.apiPort);
  }

  @Test
  void aTtlEndsAHoldAndAReaderHearsOfIt() {
    pools.send("PUT", "brief/holds/a", "{\"ttl\": \"200ms\"}");

    Reply reply = pools.send("GET", "brief?wait=1m", "");

    assertThat(reply.body())
        .isEqualToIgnoringWhitespace("{\"state\":\"Open\",\"items\":0,\"size\":0}");
  }

  @Test
  void aPoolRefusesInItsOwnStyleAndCountsIt() {
    pools.put("styled", "a", 0);

    Reply reply = pools.put("styled", "b", 0);

    assertThat(reply.status()).isEqualTo(507);
    assertThat(json(reply).get("type").asString("")).isEqualTo("urn:full");
    assertThat(reportOf("styled").get("matched").asInt(0)).isEqualTo(2);
    assertThat(reportOf("styled").get("refused").asInt(0)).isEqualTo(1);
  }

  @Test
  void aDryRunCountsTheHoldsAndRequestsThatItWouldRefuse() {
    pools.put("trial", "a", 0);

    assertThat(pools.put("trial", "b", 0).status()).isEqualTo(201);
    assertThat(Connection.once(enforcer.port, "/trial").status())
        .as("forwarded, to an application that is not there")
        .isEqualTo(502);

    assertThat(pools.usage("trial")).isEqualTo(new Usage("Open", 2, 0));
    assertThat(reportOf("trial").get("wouldRefuse").asInt(0)).isEqualTo(2);
  }

  @Test
  void anEditThatMakesACycleIsNamedAndChangesNothing() {
    enforcer.setPolicy(POLICY.replace("{maxSize: 1G}", "{maxSize: 1, within: untouched}"));

    Local.await("the error", () -> policyReport().get("error").asString("").contains("within"));

    assertThat(pools.put("untouched", "a", 2 * MB).status()).isEqualTo(201);
    pools.delete("untouched", "a");
  }

  private static JsonNode policyReport() {
    return json(Connection.once(enforcer.apiPort, "/v1/report")).at("/policies/0");
  }

  private static JsonNode reportOf(String pool) {
    return policyReport().get("limits").findParents("name").stream()
        .filter(limit -> limit.get("name").asString("").equals(pool))
        .findFirst()
        .orElseThrow();
  }
}
