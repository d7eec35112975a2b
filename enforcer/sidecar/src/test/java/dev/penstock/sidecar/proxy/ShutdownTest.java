package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Future;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShutdownTest {
  @RegisterExtension final ProxyRig rig = new ProxyRig();

  @Test
  void drainingFinishesRunningWaitingAndNewRequests() throws IOException {
    rig.limit("{name: one, match: [{path: /slow}], concurrency: {total: {limit: 1}}}");
    RawConnection idle = rig.start().connect().get("/");
    RawConnection app = rig.accept();
    app.answer("");
    idle.message();
    RawConnection running = rig.connect().get("/slow");
    app.head();
    RawConnection waiting = rig.connect().get("/slow");
    ProxyRig.until(() -> rig.queued() == 1);

    Future<Void> drained = rig.proxy.drain();
    RawConnection late = rig.connect().get("/");
    RawConnection other = rig.accept();
    other.head();
    other.send("HTTP/1.1 200 OK\nConnection: close\n\nlate").close();
    assertThat(late.rest()).contains("connection: close").endsWith("late");
    app.send("HTTP/1.1 200 OK\nContent-Length: 3\n\nran");
    assertThat(running.rest()).contains("connection: close").endsWith("ran");
    assertThat(drained.isComplete()).isFalse();
    app.answer("waited");
    assertThat(waiting.rest()).endsWith("waited");

    assertThat(idle.rest()).isEmpty();
    rig.pass(3);
    ProxyRig.join(drained);
    assertThat(rig.faults).isEmpty();
  }

  @Test
  void withNothingRunningItEndsAtOnce() throws IOException {
    int port = rig.start().port();
    ProxyRig.join(rig.proxy.drain());
    assertThatThrownBy(() -> new Socket(ProxyRig.LOOPBACK, port).close())
        .isInstanceOf(ConnectException.class);
  }

  @Test
  void theEndOfADownloadIsNotLost() throws IOException {
    RawConnection client = rig.start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    CompletableFuture<Void> poured =
        app.send("HTTP/1.1 200 OK\nContent-Length: 9000000\n\n").sendZeros(9_000_000);
    client.head();
    Future<Void> drained = rig.proxy.drain();
    for (int i = 0; i < 90; i++) {
      client.skip(100_000);
      rig.pass(1);
    }
    poured.join();
    ProxyRig.join(drained);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anHttp2ClientMayStillWriteWhileItReadsTheEndOfADownload(boolean answersPing)
      throws Exception {
    RawHttp2Connection client =
        RawHttp2Connection.client(rig.start().connect()).request(1, "GET", true);
    RawHttp2Connection app = RawHttp2Connection.server(rig.accept());
    int stream = app.next(RawHttp2Connection.HEADERS).stream();
    Future<Void> drained = rig.proxy.drain();
    byte[] ping = client.next(RawHttp2Connection.PING).payload();
    if (answersPing) {
      client.send(RawHttp2Connection.PING, 1, 0, ping).next(RawHttp2Connection.GOAWAY);
    }
    app.headers(stream, false, ":status", "200")
        .send(RawHttp2Connection.DATA, 1, stream, new byte[9000]);
    ProxyRig.until(() -> client.raw.available() > 9000);

    // A closed socket would answer the first of these with a reset, and fail the next.
    for (int second = 0; second < 5; second++) {
      client.send(RawHttp2Connection.WINDOW_UPDATE, 0, 0, new byte[] {0, 0, 0, 1});
      rig.pass(1);
    }
    assertThat(client.next(RawHttp2Connection.DATA).payload()).isNotEmpty();
    client.raw.rest();
    rig.pass(3);
    ProxyRig.join(drained);
  }

  @Test
  void retiringKeepsNoConnectionButGoesOnServing() throws IOException {
    RawConnection idle = rig.start().connect();
    ProxyRig.until(() -> rig.shared.connections() == 1);
    ProxyRig.join(rig.proxy.retireConnections());
    rig.pass(2);
    assertThat(idle.rest()).isEmpty();
    RawConnection client = rig.connect().get("/");
    rig.accept().answer("ok");
    assertThat(client.rest()).contains("connection: close").endsWith("ok");
  }
}
