package dev.penstock.sidecar.proxy;

import static dev.penstock.sidecar.proxy.ProxyRig.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.codec.http2.Http2Error;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A client gains nothing by leaving early: its work is charged, and its slot comes free. */
class LeavingClientTest {
  private static final String ROWS =
      "{name: work, budget: {scope: Pod, cost: {reported: {rows: 1}}, total: {limit: 250, per: 1h}}}";
  private static final String BODY = "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n2\nok\n";
  private static final String TRAILER = "0\nPenstock-Cost: rows=100\n\n";

  @RegisterExtension final ProxyRig rig = new ProxyRig();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTrailerIsChargedAfterItsClientHasLeft(boolean resets) throws IOException {
    rig.limit(ROWS).start();
    for (int served = 1; served <= 3; served++) {
      RawConnection client = rig.connect().get("/");
      RawConnection app = rig.accept();
      app.head();
      app.send(BODY);
      client.until("ok\n");
      leave(client, resets);
      rig.pass(5);
      app.send("4\nmore\n" + TRAILER);
      long cost = 100L * served;
      until(() -> rig.cost() == cost);
      app.close();
    }
    assertThat(rig.connect().get("/").message()).startsWith("HTTP/1.1 429");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCostIsChargedThoughTheClientLeftBeforeTheResponse(boolean resets) throws IOException {
    RawConnection client = rig.limit(ROWS).start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    leave(client, resets);
    rig.pass(5);

    app.send(BODY);
    rig.pass(5);
    app.send(TRAILER);

    until(() -> rig.cost() == 100);
  }

  @Test
  void aTrailerIsChargedAfterAnHttp2ClientHasResetItsStreamAndGone() throws Exception {
    RawHttp2Connection client = RawHttp2Connection.client(rig.limit(ROWS).start().connect());
    client.request(1, "GET", true);
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    int stream = app.next(RawHttp2Connection.HEADERS).stream();
    app.headers(stream, false, ":status", "200")
        .send(RawHttp2Connection.DATA, 0, stream, new byte[9]);
    client.next(RawHttp2Connection.DATA);
    client.reset(1, Http2Error.CANCEL).raw.close();
    rig.pass(5);

    app.headers(stream, true, "penstock-cost", "rows=100");

    until(() -> rig.cost() == 100);
  }

  @Test
  void anEndlessResponseIsCutWhenItsCostHasHadThirtySeconds() throws IOException {
    RawConnection client = rig.limit(ROWS).start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    app.send(BODY);
    client.until("ok\n");
    client.reset();

    rig.pass(29);
    assertThat(rig.openBills).hasSize(1);
    rig.pass(1);
    assertThat(app.rest()).isEmpty();
  }

  @Test
  void theTimeOfWorkWhoseClientHasGoneIsCharged() throws IOException {
    rig.limit(
        "{name: time, budget: {scope: Pod, cost: {upstreamMillis: 1}, total: {limit: 1M, per: 1h}}}");
    RawConnection client = rig.start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    client.reset();
    rig.pass(8);

    app.send("HTTP/1.1 204 No Content\n\n");

    until(() -> rig.cost() == 8000);
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 50_000_000})
  void aClosedWebSocketFreesItsSlotThoughTheApplicationNeverReads(int bytesSent) throws Exception {
    rig.limit("{name: slots, concurrency: {total: {limit: 1}, hangUpGrace: 10s}}").start();
    RawConnection client =
        rig.connect()
            .send("GET / HTTP/1.1\nHost: shop\nConnection: upgrade\nUpgrade: websocket\n\n");
    RawConnection app = rig.accept();
    app.head();
    app.send("HTTP/1.1 101 Switching Protocols\nConnection: upgrade\nUpgrade: websocket\n\n");
    client.head();
    rig.pass(60);
    assertThat(rig.inFlight()).as("an idle one stays").isOne();

    var sending = client.sendZeros(bytesSent);
    until(() -> sending.isDone() || rig.shared.memory.heldBytes() > 0);
    client.close();
    rig.pass(9);
    assertThat(rig.inFlight()).isOne();

    // The kernel may take more bytes for a while, each of which starts the wait anew.
    for (int seconds = 0; seconds < 30 && rig.inFlight() > 0; seconds++) {
      rig.pass(1);
    }
    assertThat(rig.inFlight()).isZero();
  }

  private static void leave(RawConnection client, boolean resets) throws IOException {
    if (resets) {
      client.reset();
    } else {
      client.close();
    }
  }
}
