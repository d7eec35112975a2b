package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.sidecar.proxy.context.ProxyFault;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What budgets are charged for traffic through the proxy, and how they stop or slow it. */
class MeteringTest {
  @RegisterExtension final ProxyRig rig = new ProxyRig();

  private RawConnection connect(String budget) throws IOException {
    return rig.limit("{name: work, budget: {scope: Pod, " + budget + "}}").start().connect();
  }

  @Test
  void chargesBodiesAndUpstreamTime() throws IOException {
    RawConnection client =
        connect(
            "total: {limit: 1M, per: 1h}, cost: {requestBytes: 1, responseBytes: 10, upstreamMillis: 100}");
    client.send("PUT / HTTP/1.1\nTransfer-Encoding: chunked\n\n3\nabc\n0\n\n");
    RawConnection app = rig.accept();
    assertThat(app.head()).doesNotContain("penstock-request");
    app.head();
    rig.pass(Duration.ofMillis(7));
    app.send("HTTP/1.1 200 OK\nContent-Length: 5\n\nhello");
    client.message();
    assertThat(rig.cost()).isEqualTo(753);
  }

  @Test
  void chargesWhatTheHeadAndTheTrailersReportAndShowsNeither() throws IOException {
    RawConnection client =
        connect("total: {limit: 100, per: 1h}, whenSpent: Interrupt, cost: {reported: {rows: 2}}")
            .get("/");
    RawConnection app = rig.accept();
    assertThat(app.head())
        .contains("penstock-request: " + rig.openBills.keySet().iterator().next());
    app.send(
        "HTTP/1.1 200 OK\nPenstock-Cost: rows=100\nTransfer-Encoding: chunked\nTrailer: Penstock-Cost\n\n");
    app.send("2\nok\n0\nPenstock-Cost: rows=5\n\n");
    assertThat(client.head() + client.head())
        .as("work that is done is not refused")
        .isEqualTo("HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n2\nok\n0\n\n");
    assertThat(rig.cost()).isEqualTo(210);
    assertThat(client.get("/").message()).startsWith("HTTP/1.1 429");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rows=-5", "rows=99999999999999999999", "rows", "=;"})
  void aBadCostIsCountedAndBreaksNothing(String cost) throws IOException {
    RawConnection client =
        connect("total: {limit: 100, per: 1h}, cost: {reported: {rows: 1}}").get("/");
    RawConnection app = rig.accept();
    app.head();
    app.send("HTTP/1.1 204 No Content\nPenstock-Cost: " + cost + "\n\n");
    assertThat(client.head()).isEqualTo("HTTP/1.1 204 No Content\n\n");
    assertThat(rig.faults).containsExactly(ProxyFault.BAD_COST);
  }

  @Test
  void interruptRefusesAResponseThatHasNotBegun() throws IOException {
    RawConnection client = connect("total: {limit: 10, per: 1h}, whenSpent: Interrupt").get("/");
    RawConnection app = rig.accept();
    app.answer("123456");
    assertThat(client.message()).endsWith("123456");
    client.get("/");
    app.answer("123456");
    assertThat(client.message()).startsWith("HTTP/1.1 429");
  }

  @Test
  void interruptRefusesAnUploadAndAbortsItUpstream() throws IOException {
    RawConnection client =
        connect("total: {limit: 10, per: 1h}, whenSpent: Interrupt, cost: {requestBytes: 1}");
    client.send("PUT / HTTP/1.1\nContent-Length: 12\n\n123456");
    RawConnection app = rig.accept();
    app.until("123456");
    client.send("abcdef");
    assertThat(client.message()).startsWith("HTTP/1.1 429");
    assertThat(app.rest()).isEmpty();
  }

  @Test
  void aTruncatedResponseNeverLooksComplete() throws IOException {
    RawConnection client = connect("total: {limit: 10, per: 1h}, whenSpent: Interrupt").get("/");
    RawConnection app = rig.accept();
    app.head();
    app.send("HTTP/1.1 200 OK\n\n123456");
    client.until("123456");
    app.send("abcdef");
    assertThatThrownBy(client::rest).isInstanceOf(SocketException.class);
  }

  @Test
  void paceSharesTheRateEvenlyBetweenTwoStreams() throws Exception {
    List<RawConnection> clients =
        List.of(
            connect("total: {limit: 1000, per: 1s, burst: 100}, whenSpent: Pace"), rig.connect());
    for (RawConnection client : clients) {
      client.get("/");
      rig.accept().answer("x".repeat(20_000));
      client.head();
    }
    for (int step = 0; step < 1000; step++) {
      rig.clock.advance(Duration.ofMillis(10));
      rig.settle();
    }
    // The burst and ten seconds of refill, 10,100 bytes, to within 2%. Some are still in transit.
    ProxyRig.polling()
        .untilAsserted(
            () -> {
              int first = clients.get(0).available();
              int both = first + clients.get(1).available();
              assertThat(both).isBetween(9_900, 10_300);
              assertThat((double) first / both).isBetween(0.48, 0.52);
            });
  }

  @Test
  void anAnswerToAClientThatIsGoneIsStillCharged() throws IOException {
    rig.limit(
        "{name: one, concurrency: {total: {limit: 1}}}",
        "{name: work, budget: {scope: Pod, total: {limit: 1M, per: 1h}, cost: {responseBytes: 1, reported: {rows: 1}}}}");
    RawConnection client = rig.start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    client.reset();
    ProxyRig.until(() -> rig.shared.connections() == 0);
    rig.settle();
    app.send("HTTP/1.1 200 OK\nPenstock-Cost: rows=7\nContent-Length: 5000\n\n");
    ProxyRig.until(() -> rig.inFlight() == 0);
    assertThat(rig.cost()).isEqualTo(5007);
  }
}
