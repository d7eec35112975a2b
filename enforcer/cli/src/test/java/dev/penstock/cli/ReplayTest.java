package dev.penstock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.cli.Workspace.Run;
import dev.penstock.wire.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Traffic whose result can be worked out by hand. */
class ReplayTest {
  private static final long NOON = Instant.parse("2026-03-01T12:00:00Z").toEpochMilli();
  private static final String KEYED = "key: [{header: X-Tenant, show: true}], ";
  private static final String FIVE_AN_HOUR =
      KEYED + "rate: {scope: Pod, perKey: {limit: 5, per: 1h}}";
  private static final String COMMON =
      "%s - - [01/Mar/2026:12:00:00 +0000] \"GET / HTTP/1.1\" 200 5\n";

  @TempDir Path folder;
  private Workspace here;
  private final StringBuilder log = new StringBuilder();

  @BeforeEach
  void open() {
    here = new Workspace(folder);
  }

  @Test
  void findsTheWorstKeysAndTheWorstMinute() {
    arrive(8, 0, "acme", "");
    arrive(15, 61_000, "globex", "");
    arrive(2, 61_000, "acme", "");
    assertThat(replay(FIVE_AN_HOUR, "").out())
        .isEqualTo(
            """
            25 requests from 2026-03-01 12:00:00 to 2026-03-01 12:01:01 UTC.
            Refused: 15 requests (60.00%).

            LIMIT   MODE     MATCHED  ADMITTED  DELAYED  REFUSED   SHARE  WORST MINUTE
            shop/a  Enforce       25        10        0       15  60.00%  2026-03-01 12:01 (12)

            Worst keys of shop/a:
              10  globex
               5  acme
            """);
  }

  @Test
  void takesClaimsFromTheLogAndResetsAQuotaAtTheEndOfTheMonth() {
    long april = Instant.parse("2026-04-01T00:00:00Z").toEpochMilli() - NOON;
    for (long millis : List.of(0L, april - 1000, april)) {
      arrive(4, millis, "ann", ", \"jwt_claim_plan\": \"pro\"");
      arrive(4, millis, "bob", "");
    }
    String limit =
        "name: a, key: [{claim: sub}], rate: {scope: Pod, perKey: {limit: 1, resets: Monthly},"
            + " overrides: [{match: [{claims: [{name: plan, value: pro}]}], limit: 6}]}";
    here.write(
        "p.yaml",
        Workspace.policy(limit) + "  jwt: [{issuer: 'https://a.example', audiences: [a]}]\n");
    here.write("access.log", log);

    Run mapped = here.penstock("replay --policy ./p.yaml ./access.log --map claim.sub=x_tenant");
    Run unmapped = here.penstock("replay --policy ./p.yaml ./access.log");

    assertThat(mapped.out())
        .as("6 and 4 of ann's, 1 and 1 of bob's")
        .containsPattern("shop/a +Enforce +24 +12 ");
    assertThat(unmapped.out() + unmapped.err())
        .contains("lacks the claim sub (--map claim.sub=FIELD)");
  }

  @Test
  void takesAnOptionsRequestForAPreflight() {
    arrive(1, 0, "acme", "");
    String line =
        "{\"start_time\": %d, \"method\": \"OPTIONS\", \"path\": \"/\"}\n".formatted(NOON);
    log.append(line.repeat(9));

    assertThat(replay(FIVE_AN_HOUR, "").out()).containsPattern("shop/a +Enforce +10 +10 ");
  }

  /** Ten requests at once, each of 1 s and 1,000 bytes both ways, then one more 1.5 s later. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          rate: {scope: Pod, total: {limit: 2, per: 1s}}                                  | 3 0 8
          rate: {scope: Pod, total: {limit: 2, per: 1s}, maxDelay: 1s}                    | 5 2 6
          mode: DryRun, rate: {scope: Pod, total: {limit: 2, per: 1s}}                    | 3 0 8
          concurrency: {total: {limit: 4}, queue: {size: 0}}                              | 5 0 6
          concurrency: {total: {limit: 4}}                                                | 11 7 0
          concurrency: {total: {limit: 4}, queue: {timeout: 1200ms}}                      | 9 5 2
          mode: DryRun, concurrency: {total: {limit: 1}, queue: {timeout: 1m}}            | 11 10 0
          budget: {scope: Pod, total: {limit: 5K, per: 1h}}                               | 10 0 1
          budget: {scope: Pod, total: {limit: 5K, per: 1h}, whenSpent: Interrupt}         | 4 0 7
          budget: {scope: Pod, total: {limit: 5K, per: 1h}, whenSpent: Pace}              | 11 6 0
          budget: {scope: Pod, total: {limit: 5K, per: 1h}, cost: {requestBytes: 1}}      | 6 0 5
          budget: {scope: Pod, total: {limit: 5K, per: 1h}, cost: {upstreamMillis: 1}}    | 10 0 1
          budget: {scope: Pod, total: {limit: 50, per: 1h}, cost: {reported: {rows: 1}}}  | 10 0 1
          """)
  void countsAdmittedDelayedAndRefused(String limit, String counts) {
    String work = ", \"duration_ms\": 1000, \"bytes_received\": 1000, \"bytes\": 1000, \"rows\": 7";
    arrive(10, 0, "acme", work);
    arrive(1, 1500, "acme", work);
    assertThat(replay(limit, "").out().replaceAll(" +", " "))
        .containsPattern("shop/a \\w+ 11 " + counts + " ");
  }

  @Test
  void podsMultiplyALimitOnlyInPodScope() {
    arrive(100, 0, "acme", "");
    String six = FIVE_AN_HOUR.replace("5", "6");
    assertThat(json(six, " --pods 3").count("refused")).isEqualTo(82);
    assertThat(json(six.replace("Pod", "Cluster"), " --pods 3").count("refused")).isEqualTo(94);
    assertThat(replay(six, " --pods 3").out()).contains("  82  acme\n");
  }

  @ParameterizedTest
  @CsvSource({"Enforce, 1, 3000", "DryRun, 1, 3000", "Enforce, 3, 100"})
  void theWorstKeyIsFoundAndCountedAmongManyThatAreNearlyAsBad(String mode, int pods, int others) {
    for (int round = 0; round < 6; round++) {
      arrive(round == 0 ? 2 : 1, round, "worst", "");
      for (int other = 0; other < others; other++) {
        arrive(1, round, "other-" + other, "");
      }
    }
    String limit = "mode: " + mode + ", " + FIVE_AN_HOUR.replace("5", "0");
    assertThat(replay(limit, " --pods " + pods).out())
        .contains("shop/a:\n  7  worst\n  6  other-0\n  6  other-1\n");
  }

  @Test
  void showsWhoIsNewlyRefusedAndWhoIsNewlyAdmitted() {
    arrive(10, 0, "acme", "");
    arrive(8, 0, "globex", "");
    here.write("old.yaml", Workspace.policy("name: b, " + FIVE_AN_HOUR));
    String overrides = "}, overrides: [{keys: [acme], limit: 9}, {keys: [globex], limit: 3}]}";
    String limit = FIVE_AN_HOUR.replace("}}", overrides);
    assertThat(replay(limit, " --against ./old.yaml").out())
        .endsWith(
            """
            The old policies refuse 8 requests (44.44%).
            Newly refused: 2 requests (11.11%)
              2  shop/a  globex
            Let off: 4 requests (22.22%)
              4  shop/b  acme
            """);
    assertThat(
            json(limit, " --against ./old.yaml").child("against").child("letOff").count("requests"))
        .isEqualTo(4);
    assertThat(replay(limit, " --against ./old.yaml --fail-above 12%").status()).isZero();
    assertThat(replay(limit, " --against ./old.yaml --fail-above 11%").status()).isEqualTo(1);
  }

  @Test
  void theLastPolicyMayBeDeleted() {
    arrive(8, 0, "acme", "");
    here.write("access.log", log);
    here.write("none/README.md", "No policies");
    here.write("old.yaml", Workspace.policy("name: b, " + FIVE_AN_HOUR));
    String command = "replay ./access.log --policy ./none";

    Run threshold =
        here.penstock(command + " --against ./old.yaml --fail-above 0% --html ./out.html");

    assertThat(threshold.status()).as(threshold.err()).isZero();
    assertThat(threshold.out()).endsWith("Let off: 3 requests (37.50%)\n  3  shop/b  acme\n");
    assertThat(here.penstock(command + " --against ./none").err())
        .contains("has no ThrottlePolicy");
  }

  @Test
  void failAboveCountsOnlyWhatIsEnforced() {
    arrive(10, 0, "acme", "");
    assertThat(replay(FIVE_AN_HOUR, " --fail-above 50%").status()).isZero();
    assertThat(replay(FIVE_AN_HOUR, " --fail-above 49.9%").err())
        .isEqualTo("penstock: 5 requests (50.00%) would be refused, which is above 49.9%\n");
    String dry = "mode: DryRun, " + FIVE_AN_HOUR;
    assertThat(replay(dry, " --fail-above 0%").status()).isZero();
    assertThat(replay(dry, " --fail-above 0% --enforce").status()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          concurrency: {total: {limit: 1}}                          | lacks durations
          key: [{header: X-Tenant}], RATE                           | lacks the header x-tenant
          key: [{cookie: id}], RATE                                 | lacks the header cookie
          key: [{query: id}], RATE                                  | lacks queries
          except: [{host: a.com}], RATE                             | lacks the header host
          key: [{clientIP: true}], RATE                             | behind trustedProxies
          budget: {TOTAL, cost: {requestBytes: 1}}                  | lacks request sizes
          budget: {TOTAL, cost: {reported: {rows: 1}}}              | lacks the cost rows
          pool: {maxItems: 1, refuseWhilePaused: [{path: /}]}       | a pool counts holds
          """)
  void whatALogCannotShowIsNotJudgedAndDoesNotPass(String written, String reason) {
    String limit =
        written
            .replace("RATE", "rate: {TOTAL}")
            .replace("TOTAL", "scope: Pod, total: {limit: 9, per: 1s}");
    log.append(COMMON.formatted("10.0.0.1"));
    Json json = json(limit, "");
    assertThat(json.objects("notJudged", entry -> entry.text("reason")))
        .singleElement()
        .asString()
        .contains(reason);
    assertThat(json.objects("policies", policy -> policy.objects("limits")))
        .containsExactly(List.of());
    assertThat(replay(limit, " --fail-above 100%").status()).isEqualTo(1);
    assertThat(replay(limit, " --fail-above 0% --allow-unjudged").status()).isZero();
  }

  @Test
  void aDurationOfUnknownUnitIsNotGuessed() {
    arrive(2, 0, "acme", ", \"duration\": 3");
    String limit = "concurrency: {total: {limit: 1}, queue: {timeout: 1s}}";
    assertThat(replay(limit, "").out()).contains("lacks the unit of its durations");
    assertThat(json(limit, " --map duration=duration:ms").count("refused")).isZero();
    assertThat(json(limit, " --map duration=duration:s").count("refused")).isEqualTo(1);
  }

  @Test
  void aMappedDurationKeepsTheUnitThatItsNameHas() {
    arrive(2, 0, "acme", ", \"request_time\": 0.1, \"latency_ms\": 3000");
    String limit = "concurrency: {total: {limit: 1}, queue: {timeout: 1s}}";
    assertThat(json(limit, " --map duration=latency_ms").count("refused")).isEqualTo(1);
    assertThat(json(limit, " --map duration=latency_ms:us").count("refused")).isZero();
  }

  @Test
  void aSecondsRequestsAreSpreadOverIt() {
    log.append(COMMON.formatted("192.0.2.1").repeat(10));
    String limit = "rate: {scope: Pod, total: {limit: 10, per: 1s, burst: 1}}";
    assertThat(replay(limit, "").out()).contains("Refused: 0 ", "spread evenly");
    assertThat(replay(limit, " --spread none").out()).contains("Refused: 9 ", "arrive at once");
  }

  @Test
  void aPolicyExpiresByTheLogsClock() {
    arrive(7, 0, "acme", "");
    arrive(7, 60_000, "acme", "");
    here.write("access.log", log);
    here.write(
        "p.yaml",
        Workspace.policy("name: a, " + FIVE_AN_HOUR) + "  expiresAt: 2026-03-01T12:00:30Z");
    assertThat(here.penstock("replay --policy ./p.yaml ./access.log").out())
        .contains("Refused: 2 ", "shop is disabled from 2026-03-01 12:00:30 UTC.");
  }

  @Test
  void unreadableLinesAreCountedAndTheFirstFewShown() {
    arrive(3, 0, "acme", "");
    log.append("\033[2Jrestarting\n".repeat(7));
    Json json = json(FIVE_AN_HOUR, "");
    assertThat(List.of(json.count("requests"), json.count("skipped"))).containsExactly(3L, 7L);
    assertThat(json.texts("unreadable")).hasSize(5);
    assertThat(replay(FIVE_AN_HOUR, "").out())
        .contains("Skipped 7 unreadable lines:\n  access.log:4: ")
        .doesNotContain("\033");
    assertThat(replay(FIVE_AN_HOUR, " --fail-above 1%").status()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({
    "--fail-above 1, is not a percentage",
    "--pods 0, from 1 to",
    "--map when=t, is none of time",
    "--map header.X-Tenant=tenannt, no line has a field named \"tenannt\"",
    "--map duration=t:min, none of s",
    "--html ./access.log, exists and is not a page",
    "--html ./gone/a.html, folder that exists",
    "--against ./gone, no such file",
    "./gone.log, no such file",
    "./p.yaml, no line is readable"
  })
  void refusesAnUnusableCall(String arguments, String cause) throws IOException {
    arrive(1, 0, "acme", "");
    Run run = replay(FIVE_AN_HOUR, " " + arguments);
    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains(cause);
    assertThat(Files.readString(folder.resolve("access.log"))).isEqualTo(log.toString());
  }

  @Test
  void readsEveryMemberOfAGzipThatComesSlowlyThroughAPipe() throws Exception {
    arrive(3, 0, "acme", "");
    replay(FIVE_AN_HOUR, "");
    Run run =
        here.bash(
            "(gzip <access.log; sleep 1; gzip <access.log) | penstock replay --policy p.yaml -");
    assertThat(run.out()).startsWith("6 requests");
    assertThat(run.err()).as("no progress bar, since this is no terminal").doesNotContain("\r");
  }

  private void arrive(int count, long millis, String tenant, String more) {
    String line =
        "{\"start_time\": %d, \"method\": \"GET\", \"path\": \"/\", \"x_tenant\": \"%s\"%s}\n"
            .formatted(NOON + millis, tenant, more);
    log.append(line.repeat(count));
  }

  private Run replay(String limit, String options) {
    here.write("p.yaml", Workspace.policy("name: a, " + limit));
    here.write("access.log", log);
    return here.penstock("replay --policy ./p.yaml ./access.log" + options);
  }

  private Json json(String limit, String options) {
    return Json.parse(replay(limit, " --json" + options).out().getBytes(UTF_8));
  }
}
