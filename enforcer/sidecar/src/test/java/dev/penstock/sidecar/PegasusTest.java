package dev.penstock.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The answers of Apache Pegasus's read throttling, through a running sidecar. */
class PegasusTest {
  @RegisterExtension final RunningSidecar running = new RunningSidecar();

  PegasusTest() {
    running.application =
        request ->
            request
                .response()
                .end(Buffer.buffer(new byte[Integer.parseInt(request.getParam("bytes", "0"))]));
  }

  @Test
  void debtsTakeOneToTenSecondsToClear() {
    running.startWith(reads("10"));
    String id = running.admit("{'path': '/'}");
    running.charge(id, "{'responseBytes': 10}");

    for (int debtSeconds = 1; debtSeconds <= 10; debtSeconds++) {
      assertThat(running.charge(id, "{'responseBytes': 10}")).isEqualTo(204);
      // The next read needs a token of its own as well, a tenth of a second later.
      assertThat(running.send("GET /").join().headers().firstValueAsLong("retry-after"))
          .hasValue(debtSeconds + 1);
    }
    running.clock.advance(Duration.ofMillis(10_099));
    assertThat(running.status("GET /")).isEqualTo(429);
    running.clock.advance(Duration.ofMillis(1));
    assertThat(running.status("GET /")).isEqualTo(200);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "200K|4|50000",
        "20000*reject*100|4|5000",
        "20000*delay*100,20000*reject*100|1|20000"
      })
  void aTablesLimitIsDividedAmongItsPartitions(String limit, int partitions, int share) {
    running.pods = partitions;
    running.startWith(reads(limit));

    assertSpendsExactly("GET /", share);
  }

  @Test
  void aLimitSmallerThanThePartitionsDoesNotBecomeZero() {
    running.pods = 4;
    running.startWith(reads("2"));

    assertThat(running.status("GET /?bytes=1")).isEqualTo(200);
    assertThat(running.status("GET /?bytes=1")).isEqualTo(429);
    running.clock.advance(Duration.ofSeconds(2));
    assertThat(running.status("GET /?bytes=1")).isEqualTo(200);
  }

  @Test
  void aChargeLargerThanTheBurstIsNotSkipped() {
    running.startWith(reads("1K"));

    assertThat(running.send("GET /?bytes=100000").join().body()).hasSize(100_000);

    assertThat(running.send("GET /").join().headers().firstValueAsLong("retry-after"))
        .hasValue(100);
  }

  @Test
  void anInvalidValueIsNamedAndTurnsNothingOff() throws IOException {
    // QuantitiesTest has all of Pegasus's invalid values. These are one of each kind.
    List<String> invalid = List.of("", "200g", "20000*delay*100", "9223372036854775809");
    running.start(tables(invalid.size(), table -> "100"));

    running.edit(tables(invalid.size(), invalid::get));

    assertThat(running.policies())
        .hasSameSizeAs(invalid)
        .allSatisfy(
            policy -> {
              assertThat(policy.getString("error")).contains("spec.limits[0].budget.total.limit: ");
              assertThat(policy.getLong("generation")).isEqualTo(1);
            });
    assertSpendsExactly("GET /", 100);
  }

  @Test
  void theExampleGivesEachTableItsOwnRate() {
    running.pods = 100;
    running.start(RunningSidecar.example("table-reads"));

    assertSpendsExactly("GET /tables/users/rows", 300_000);
    assertSpendsExactly("GET /tables/orders/rows", 1_000_000);
    assertSpendsExactly("GET /tables/Archive/rows", 200);
    assertThat(running.status("PUT /tables/archive/rows")).isEqualTo(200);
  }

  private void assertSpendsExactly(String read, int bytes) {
    assertThat(running.send(read + "?bytes=" + (bytes - 1)).join().body()).hasSize(bytes - 1);
    assertThat(running.status(read + "?bytes=1")).isEqualTo(200);
    assertThat(running.status(read + "?bytes=1")).isEqualTo(429);
  }

  private static String tables(int count, IntFunction<String> limit) {
    return IntStream.range(0, count)
        .mapToObj(table -> RunningSidecar.policy("table-" + table, reads(limit.apply(table))))
        .collect(Collectors.joining());
  }

  private static String reads(String limit) {
    return "{name: reads, budget: {scope: Cluster, total: {limit: \"" + limit + "\", per: 1s}}}";
  }
}
