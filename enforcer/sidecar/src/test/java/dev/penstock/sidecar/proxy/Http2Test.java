package dev.penstock.sidecar.proxy;

import static dev.penstock.sidecar.proxy.RawHttp2Connection.DATA;
import static dev.penstock.sidecar.proxy.RawHttp2Connection.GOAWAY;
import static dev.penstock.sidecar.proxy.RawHttp2Connection.HEADERS;
import static dev.penstock.sidecar.proxy.RawHttp2Connection.PING;
import static dev.penstock.sidecar.proxy.RawHttp2Connection.RESET;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.sidecar.net.Sockets;
import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import io.netty.handler.codec.http2.Http2Error;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** HTTP/2 at the level of frames. */
class Http2Test {
  /** The number of the first stream that the proxy opens to the application. */
  private static final int FIRST = 3;

  @RegisterExtension final ProxyRig rig = new ProxyRig();

  private RawHttp2Connection client() throws IOException {
    return RawHttp2Connection.client(rig.start().connect());
  }

  private void limits(int streams, int resetsPerSecond, long waitingBytes) {
    ProxyLimits usual = ProxyLimits.DEFAULTS;
    rig.limits =
        new ProxyLimits(
            2000,
            usual.headerTimeout(),
            usual.idleTimeout(),
            99,
            streams,
            resetsPerSecond,
            waitingBytes,
            1024);
  }

  @Test
  void carriesInterimResponsesAndTrailersWithoutPenstockFields() throws Exception {
    RawHttp2Connection client = client().request(1, "PUT", false, "penstock-request", "forged");
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    assertThat(app.next(HEADERS).headers().names())
        .map(CharSequence::toString)
        .containsExactlyInAnyOrder(":method", ":scheme", ":authority", ":path", "x-forwarded-for");
    app.headers(FIRST, false, ":status", "100");
    assertThat(client.next(HEADERS).status()).isEqualTo("100");
    client.send(DATA, 0, 1, new byte[3]).headers(1, true, "sum", "1", "penstock-cost", "a=1");
    assertThat(app.next(DATA).payload()).hasSize(3);
    assertThat(app.next(HEADERS).headers().names())
        .map(CharSequence::toString)
        .containsExactly("sum");
    app.headers(FIRST, true, ":status", "204");
    assertThat(client.next(HEADERS).last()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "x-a|b\r\nforged: c",
        "x-a|b\0",
        "host|other",
        "connection|close",
        "X-A|b",
        ":path|/2"
      })
  void aMalformedRequestNeverReachesTheApplication(String field) throws Exception {
    RawHttp2Connection client = client().request(1, "GET", true, field.split("\\|"));
    RawHttp2Connection.Frame answer = client.next(HEADERS, RESET);
    assertThat(answer.type() == RESET ? answer.error().name() : answer.status())
        .isIn("400", "PROTOCOL_ERROR");
    client.request(3, "DELETE", true);
    assertThat(RawHttp2Connection.server(rig.accept()).next(HEADERS).headers().method())
        .hasToString("DELETE");
  }

  @Test
  void theAuthorityIsTheHostHeader() throws Exception {
    rig.limit(
        "{name: a, match: [{headers: [{name: Host, value: shop}]}],"
            + " rate: {scope: Pod, total: {limit: 0, per: 1s}}}");
    RawHttp2Connection client = client().request(1, "GET", true);
    assertThat(client.next(HEADERS).status()).isEqualTo("429");
  }

  @Test
  void aBodyThatContradictsContentLengthIsNotForwardedAsComplete() throws Exception {
    RawHttp2Connection client = client().request(1, "PUT", false, "content-length", "5");
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    app.next(HEADERS);
    client.send(DATA, 1, 1, new byte[3]);
    assertThat(app.next(DATA, RESET).type()).isEqualTo(RESET);
  }

  @Test
  void refusesTooLargeAHeadAndTooManyStreams() throws Exception {
    limits(1, 10, 1 << 20);
    RawHttp2Connection client = client();
    client.next(RawHttp2Connection.SETTINGS);
    client.send(RawHttp2Connection.SETTINGS, 1, 0, new byte[0]);
    client.request(1, "GET", true, Collections.nCopies(20, "a".repeat(100)).toArray(String[]::new));
    assertThat(client.next(HEADERS).status()).isEqualTo("431");
    rig.settle();
    client.request(3, "GET", true).request(5, "GET", true);
    RawHttp2Connection.Frame reset = client.next(RESET);
    reset = reset.stream() == 1 ? client.next(RESET) : reset;
    assertThat(List.of(reset.stream(), reset.error()))
        .containsExactly(5, Http2Error.REFUSED_STREAM);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHeaderBlockThatNeverEndsEndsItsConnection(boolean withinAFrame) throws Exception {
    RawHttp2Connection client = client().request(1, "GET", true);
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    app.next(HEADERS);
    if (withinAFrame) {
      client.raw.sendRaw("\0\0\7\1\5\0\0\0\3");
    } else {
      client.send(HEADERS, 0, 3, new byte[] {(byte) 0x82});
    }
    rig.pass(20);
    if (withinAFrame) {
      client.raw.sendRaw("\202");
    } else {
      client.send(RawHttp2Connection.CONTINUATION, 0, 3, new byte[] {(byte) 0x86});
    }
    rig.pass(9);
    assertThat(rig.faults).isEmpty();

    rig.pass(2);
    assertThat(client.next(GOAWAY).error()).isEqualTo(Http2Error.ENHANCE_YOUR_CALM);
    assertThat(app.next(RESET).error()).isEqualTo(Http2Error.CANCEL);
    assertThat(rig.faults).containsExactly(ProxyFault.HEADER_TIMEOUT);
  }

  @Test
  void eachHeaderBlockHasItsOwnTimeoutHoweverReadsSplitThem() throws Exception {
    rig.limit("{name: none, rate: {scope: Pod, total: {limit: 0, per: 1s}}}");
    RawHttp2Connection client = client();
    String rest = "";
    for (int stream = 1; stream <= 5; stream += 2) {
      // Each write has the end of one GET and the beginning of the next.
      client.raw.sendRaw(rest + "\0\0\3\1\5\0\0\0" + (char) stream + "\202");
      rest = "\206\204";
      rig.pass(20);
    }
    client.raw.sendRaw(rest);
    for (int i = 0; i < 3; i++) {
      assertThat(client.next(HEADERS).status()).isEqualTo("429");
    }
    rig.pass(40);
    assertThat(rig.faults).isEmpty();
  }

  @Test
  @Timeout(120)
  void longUnfinishedHeaderBlocksShareABudget() throws Exception {
    rig.start();
    // 8 MiB, less the reserve for smaller heads, is room for 166 of these.
    for (int i = 0; i < 167; i++) {
      assertThat(rig.faults).isEmpty();
      // Not a difference of two readings, since a reading may include frames that are being sent.
      long sent = (i + 1) * 48_000L;
      RawHttp2Connection client =
          RawHttp2Connection.client(rig.connect()).send(HEADERS, 0, 1, new byte[16_000]);
      client.send(RawHttp2Connection.CONTINUATION, 0, 1, new byte[16_000]);
      client.send(RawHttp2Connection.CONTINUATION, 0, 1, new byte[16_000]);
      ProxyRig.until(() -> rig.shared.memory.heldBytes() >= sent || !rig.faults.isEmpty());
    }
    ProxyRig.until(() -> rig.faults.equals(List.of(ProxyFault.OUT_OF_BUFFER)));
  }

  @Test
  void refusalsThatClientsLeaveUnreadShareABudget() throws Exception {
    rig.limit("{name: none, rate: {scope: Pod, total: {limit: 0, per: 1s}}}").start();
    byte[] noWindow = {0, 4, 0, 0, 0, 0};
    // 8 MiB, less the reserve for small connections, is room for three with all their streams.
    for (int connection = 0; connection < 3; connection++) {
      RawHttp2Connection client =
          RawHttp2Connection.client(rig.connect())
              .send(RawHttp2Connection.SETTINGS, 0, 0, noWindow);
      for (int stream = 1; stream < 2 * 2048; stream += 2) {
        assertThat(client.request(stream, "GET", true).next(HEADERS).status()).isEqualTo("429");
      }
    }
    assertThat(rig.faults).isEmpty();

    RawHttp2Connection deaf =
        RawHttp2Connection.client(rig.connect()).send(RawHttp2Connection.SETTINGS, 0, 0, noWindow);
    for (int stream = 1; stream < 2 * 64; stream += 2) {
      deaf.request(stream, "GET", true);
    }
    assertThat(deaf.next(GOAWAY).error()).isEqualTo(Http2Error.ENHANCE_YOUR_CALM);
    assertThat(RawHttp2Connection.client(rig.connect()).request(1, "GET", true).next(DATA).last())
        .isTrue();
    assertThat(rig.faults).containsExactly(ProxyFault.OUT_OF_BUFFER);
  }

  @Test
  void aClientCannotEnlargeTheTableOfSentHeaders() throws Exception {
    byte[] hugeTable = {0, 1, 0x7f, 0, 0, 0};
    rig.limit("{name: none, rate: {scope: Pod, total: {limit: 0, per: 1s}}}");
    RawHttp2Connection client = client().send(RawHttp2Connection.SETTINGS, 0, 0, hugeTable);

    byte[] block = client.request(1, "GET", true).next(HEADERS).payload();
    assertThat(block[0] & 0xe0).as("no update of the table's size").isNotEqualTo(0x20);
  }

  @Test
  void aFloodOfResetsEndsTheConnection() throws Exception {
    limits(100, 1, 1 << 20);
    RawHttp2Connection client = client();
    for (int stream = 1; stream <= 21; stream += 2) {
      client.request(stream, "GET", true).reset(stream, Http2Error.CANCEL);
    }
    assertThat(client.next(GOAWAY).error()).isEqualTo(Http2Error.ENHANCE_YOUR_CALM);
  }

  @Test
  void aWaitersBodyCountsAgainstTheBudget() throws Exception {
    limits(100, 10, 20_000);
    rig.limit("{name: one, concurrency: {total: {limit: 1}}}");
    RawHttp2Connection client = client().request(1, "GET", true).request(3, "PUT", false);
    client.send(DATA, 0, 3, new byte[16_000]).send(DATA, 0, 3, new byte[16_000]);
    assertThat(client.next(HEADERS).status()).isEqualTo("503");
    assertThat(client.next(DATA).last()).isTrue();
    ProxyRig.until(
        () -> {
          rig.pass(1);
          return client.raw.available() > 0;
        });
    assertThat(client.next(RESET).error()).as("stop sending").isEqualTo(Http2Error.NO_ERROR);
  }

  @Test
  void aStreamThatTheApplicationNeverSawIsRetriedOrRefused() throws Exception {
    RawHttp2Connection client = client().request(1, "POST", true).request(3, "PUT", false);
    RawHttp2Connection leaving = RawHttp2Connection.server(rig.accept());
    leaving.next(HEADERS);
    leaving.next(HEADERS);
    leaving.send(GOAWAY, 0, 0, new byte[8]);
    RawHttp2Connection.Frame handedBack = client.next(RESET);
    assertThat(List.of(handedBack.stream(), handedBack.error()))
        .containsExactly(3, Http2Error.REFUSED_STREAM);
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    assertThat(app.next(HEADERS).headers().method()).hasToString("POST");
    app.headers(FIRST, true, ":status", "204");
    assertThat(client.next(HEADERS).status()).isEqualTo("204");
  }

  @Test
  void aStreamThatTheApplicationRefusesCostsNoToken() throws Exception {
    rig.limit("{name: one, rate: {scope: Pod, total: {limit: 1, per: 1h}}}");
    RawHttp2Connection client = client().request(1, "PUT", false);
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    app.next(HEADERS);
    app.reset(FIRST, Http2Error.REFUSED_STREAM);
    assertThat(client.next(RESET).error()).isEqualTo(Http2Error.REFUSED_STREAM);

    client.request(3, "PUT", false);
    app.reset(app.next(HEADERS).stream(), Http2Error.INTERNAL_ERROR);
    client.next(RESET);
    assertThat(client.request(5, "PUT", false).next(HEADERS).status()).isEqualTo("429");
  }

  @Test
  void anApplicationThatDiesHalfWayResetsTheStreamAndIsNotAskedAgain() throws Exception {
    RawHttp2Connection client = client().request(1, "GET", true).request(3, "POST", true);
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    app.next(HEADERS);
    app.next(HEADERS);
    app.headers(FIRST, false, ":status", "200").send(DATA, 0, FIRST, new byte[3]);
    assertThat(client.next(DATA).last()).isFalse();
    app.raw.close();
    assertThat(client.next(HEADERS).status()).isEqualTo("502");
    assertThat(client.next(RESET).error()).isEqualTo(Http2Error.INTERNAL_ERROR);
  }

  @Test
  void streamsThatGaveUpOnAFrozenApplicationAreNotKept() throws Exception {
    rig.limit(
        "{name: rows, budget: {scope: Pod, cost: {reported: {rows: 1}}, total: {limit: 9, per: 1s}}}");
    RawHttp2Connection client = client().request(1, "GET", true);
    ProxyRig.until(() -> !rig.openBills.isEmpty());
    // The id is in the request's head, and nowhere else once the request has ended.
    var first = new WeakReference<>(rig.openBills.keySet().iterator().next());

    client.reset(1, Http2Error.CANCEL).request(3, "GET", true);

    ProxyRig.until(
        () -> {
          System.gc();
          return first.get() == null;
        });
  }

  @Test
  void anApplicationWithoutHttp2Gives502AndTheLogSaysWhy() throws Exception {
    List<String> logged = new CopyOnWriteArrayList<>();
    Logger log = Logger.getLogger(Sockets.class.getName());
    log.setFilter(entry -> logged.add(entry.getMessage()));
    rig.closing(() -> log.setFilter(null));
    RawHttp2Connection client = client().request(1, "GET", true);
    rig.accept().send("HTTP/1.1 400 Bad Request\nContent-Length: 0\n\n");
    assertThat(client.next(HEADERS).status()).isEqualTo("502");
    assertThat(logged).singleElement().asString().contains("HTTP/2");
  }

  @Test
  void aSlotHolderThatAwaitsContinueGetsOne() throws Exception {
    rig.limit("{name: one, concurrency: {total: {limit: 1}}}");
    RawHttp2Connection client = client().request(1, "PUT", false, "expect", "100-continue");
    RawHttp2Connection.server(rig.accept()).next(HEADERS);
    rig.pass(13);
    assertThat(client.next(HEADERS).status()).isEqualTo("100");
    assertThat(rig.faults).isEmpty();
  }

  @Test
  void aSlotHolderThatGivesNoWindowTimesOut() throws Exception {
    rig.limit("{name: one, concurrency: {total: {limit: 1}}}");
    RawHttp2Connection client = client().request(1, "GET", true);
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    app.next(HEADERS);
    app.headers(FIRST, false, ":status", "200");
    for (int i = 0; i < 5; i++) {
      app.send(DATA, 0, FIRST, new byte[16_000]);
      client.next(DATA);
    }
    rig.pass(13);
    assertThat(app.next(RESET).error()).isEqualTo(Http2Error.CANCEL);
    assertThat(rig.faults).containsExactly(ProxyFault.SLOW_CLIENT);
  }

  @Test
  void anUpstreamGoAwayReachesTheClientAndLosesNoStream() throws Exception {
    RawHttp2Connection client = client().request(1, "GET", true);
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    app.next(HEADERS);
    app.send(GOAWAY, 0, 0, new byte[] {0, 0, 0, FIRST, 0, 0, 0, 0});
    assertThat(client.next(GOAWAY).error()).isEqualTo(Http2Error.NO_ERROR);
    RawHttp2Connection.Frame ping = client.next(PING);
    client.request(3, "GET", true).send(PING, 1, 0, ping.payload());

    RawHttp2Connection next = RawHttp2Connection.server(rig.accept());
    next.next(HEADERS);
    next.headers(FIRST, true, ":status", "204");
    assertThat(client.next(HEADERS).status()).isEqualTo("204");
    app.headers(FIRST, true, ":status", "200");
    assertThat(client.next(HEADERS).status()).isEqualTo("200");
    ProxyRig.until(() -> rig.shared.connections() == 0);
  }

  @Test
  void aGoAwayLosesNoStreamInTransit() throws Exception {
    RawHttp2Connection client = client();
    client.next(RawHttp2Connection.SETTINGS);
    ProxyRig.join(rig.proxy.retireConnections());
    client.next(GOAWAY);
    RawHttp2Connection.Frame ping = client.next(PING);
    client.request(1, "GET", true).send(PING, 1, 0, ping.payload());
    assertThat(client.next(GOAWAY).payload()).startsWith(0, 0, 0, 1);
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    app.next(HEADERS);
    app.headers(FIRST, true, ":status", "204");
    assertThat(client.next(HEADERS).status()).isEqualTo("204");
    ProxyRig.until(() -> rig.shared.connections() == 0);
  }
}
