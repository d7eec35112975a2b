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
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void drainingFinishesRunningWaitingAndNewRequests() throws IOException {
    rig.limit("{name: one, match: [{path: /slow}], concurrency: {total: {limit: 1}}}");
    Wire idle = rig.start().connect().get("/");
    Wire app = rig.accept();
    app.answer("");
    idle.message();
    Wire running = rig.connect().get("/slow");
    app.head();
    Wire waiting = rig.connect().get("/slow");
    Rig.until(() -> rig.queued() == 1);

    Future<Void> drained = rig.proxy.drain();
    Wire late = rig.connect().get("/");
    Wire other = rig.accept();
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
    Rig.join(drained);
    assertThat(rig.faults).isEmpty();
  }

  @Test
  void withNothingRunningItEndsAtOnce() throws IOException {
    int port = rig.start().port();
    Rig.join(rig.proxy.drain());
    assertThatThrownBy(() -> new Socket(Rig.LOOPBACK, port).close())
        .isInstanceOf(ConnectException.class);
  }

  @Test
  void theEndOfADownloadIsNotLost() throws IOException {
    Wire client = rig.start().connect().get("/");
    Wire app = rig.accept();
    app.head();
    CompletableFuture<Void> poured =
        app.send("HTTP/1.1 200 OK\nContent-Length: 9000000\n\n").pour(9_000_000);
    client.head();
    Future<Void> drained = rig.proxy.drain();
    for (int i = 0; i < 90; i++) {
      client.skip(100_000);
      rig.pass(1);
    }
    poured.join();
    Rig.join(drained);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anHttp2ClientMayStillWriteWhileItReadsTheEndOfADownload(boolean answersPing)
      throws Exception {
    Frames client = Frames.client(rig.start().connect()).request(1, "GET", true);
    Frames app = Frames.server(rig.accept());
    int stream = app.next(Frames.HEADERS).stream();
    Future<Void> drained = rig.proxy.drain();
    byte[] ping = client.next(Frames.PING).payload();
    if (answersPing) {
      client.send(Frames.PING, 1, 0, ping).next(Frames.GOAWAY);
    }
    app.headers(stream, false, ":status", "200").send(Frames.DATA, 1, stream, new byte[9000]);
    Rig.until(() -> client.wire.available() > 9000);

    // A closed socket would answer the first of these with a reset, and fail the next.
    for (int second = 0; second < 5; second++) {
      client.send(Frames.WINDOW_UPDATE, 0, 0, new byte[] {0, 0, 0, 1});
      rig.pass(1);
    }
    assertThat(client.next(Frames.DATA).payload()).isNotEmpty();
    client.wire.rest();
    rig.pass(3);
    Rig.join(drained);
  }

  @Test
  void retiringKeepsNoConnectionButGoesOnServing() throws IOException {
    Wire idle = rig.start().connect();
    Rig.until(() -> rig.proxy.openConnections() == 1);
    Rig.join(rig.proxy.retireConnections());
    rig.pass(2);
    assertThat(idle.rest()).isEmpty();
    Wire client = rig.connect().get("/");
    rig.accept().answer("ok");
    assertThat(client.rest()).contains("connection: close").endsWith("ok");
  }
}
