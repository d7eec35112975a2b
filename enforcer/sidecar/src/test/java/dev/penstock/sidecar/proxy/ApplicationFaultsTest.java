package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.sidecar.proxy.context.ProxyFault;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Applications that are down, close idle connections, or die half way. */
class ApplicationFaultsTest {
  private static final String POST = "POST / HTTP/1.1\nHost: a\nContent-Length: 2\n\nhi";

  @RegisterExtension final ProxyRig rig = new ProxyRig();

  @Test
  void anApplicationThatIsDownGives502AndCostsNoToken() throws IOException {
    rig.limit("{name: one, rate: {scope: Pod, total: {limit: 1, per: 1h}}}")
        .start()
        .stopApplication();
    RawConnection client = rig.connect();
    for (int i = 0; i < 2; i++) {
      assertThat(client.get("/").message()).startsWith("HTTP/1.1 502").contains("problem+json");
    }
    assertThat(rig.faults).containsOnly(ProxyFault.APPLICATION_UNREACHABLE);
  }

  /** Returns the application's side of a connection that is now in the pool. */
  private RawConnection warmUp(RawConnection client, String field) throws IOException {
    client.get("/");
    RawConnection app = rig.accept();
    app.head();
    app.send("HTTP/1.1 204 No Content\n" + field + "\n");
    client.head();
    return app;
  }

  @Test
  void aGetOnAClosingConnectionIsRetried() throws IOException {
    RawConnection client = rig.start().connect();
    RawConnection app = warmUp(client, "");
    client.get("/twice");
    String first = app.head();
    app.close();
    assertThat(rig.accept().answer("ok")).isEqualTo(first);
    assertThat(client.message()).endsWith("ok");
  }

  @Test
  void aPostIsNeverRetried() throws IOException {
    RawConnection client = rig.start().connect();
    RawConnection app = warmUp(client, "");
    client.send("POST / HTTP/1.1\nHost: a\n\n");
    app.head();
    app.close();
    assertThat(client.message()).startsWith("HTTP/1.1 502");
    client.get("/next");
    assertThat(rig.accept().head()).startsWith("GET /next");
  }

  @Test
  void aPostDoesNotReuseALongIdleConnection() throws IOException {
    RawConnection client = rig.start().connect();
    RawConnection idle = warmUp(client, "");
    rig.pass(1);
    client.send(POST);
    assertThat(rig.accept().message()).endsWith("hi");
    assertThat(idle.rest()).isEmpty();
  }

  @Test
  void thePoolAdaptsToAnEarlyIdleClose() throws IOException {
    RawConnection client = rig.start().connect();
    RawConnection first = warmUp(client, "");
    rig.pass(Duration.ofMillis(100));
    first.socket.shutdownOutput();
    assertThat(first.rest()).isEmpty();
    RawConnection second = warmUp(client, "");
    rig.pass(Duration.ofMillis(90));
    client.send(POST);
    assertThat(second.rest()).isEmpty();
    assertThat(rig.accept().message()).endsWith("hi");
  }

  @Test
  void thePoolClosesAConnectionBeforeTheKeepAliveTimeout() throws IOException {
    RawConnection app = warmUp(rig.start().connect(), "Keep-Alive: timeout=5, max=100\n");
    rig.pass(4);
    assertThat(app.rest()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Content-Length: 9\n\nhalf", "Transfer-Encoding: chunked\n\n4\nhalf\n"})
  void oneThatDiesHalfWayLeavesTheResponseUnfinished(String partial) throws IOException {
    RawConnection client = rig.start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    app.send("HTTP/1.1 200 OK\n" + partial).close();
    assertThat(client.rest()).isEqualTo("HTTP/1.1 200 OK\n" + partial);
    assertThat(rig.faults).containsExactly(ProxyFault.APPLICATION_BROKE_OFF);
  }

  @Test
  void aResetStaysAResetWhereOnlyTheCloseEndsTheBody() throws IOException {
    RawConnection client = rig.start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    app.send("HTTP/1.1 200 OK\n\nhalf");
    client.until("half");
    app.reset();
    assertThatThrownBy(client::rest).isInstanceOf(SocketException.class);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "HTTP/1.1 200 OK\nContent-Length: 2\n\nok",
        "HTTP/1.1 200 OK\r\nContent-Length: 2\n\nok",
        "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 2\r\n\r\nok"
      })
  void aSloppyHeadWithOneMeaningIsPassedOnInGoodForm(String answer) throws IOException {
    RawConnection client = rig.start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    app.sendRaw(answer);
    String proper = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
    assertThat(client.read(proper.length())).isEqualToIgnoringCase(proper);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Content-Length: 3", "Transfer-Encoding: chunked"})
  void anAnswerOfTwoLengthsGives502(String second) throws IOException {
    RawConnection client = rig.start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    app.send("HTTP/1.1 200 OK\nContent-Length: 2\n" + second + "\n\n");
    assertThat(client.message()).startsWith("HTTP/1.1 502");
  }

  @Test
  void anAnswerThatIsNotHttpGives502() throws IOException {
    RawConnection client = rig.start().connect().get("/");
    rig.accept().send("-ERR unknown command\n");
    assertThat(client.message()).startsWith("HTTP/1.1 502");
  }

  @Test
  void bytesAfterAResponseNeverReachTheNextClient() throws IOException {
    RawConnection client = rig.start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    app.send("HTTP/1.1 204 No Content\n\nHTTP/1.1 200 OK\nContent-Length: 5\n\nstray");
    client.head();
    client.get("/");
    rig.accept().answer("mine");
    assertThat(client.message()).endsWith("mine");
  }

  @Test
  void aClientThatIsStillUploadingGetsTheApplicationsRefusal() throws IOException {
    RawConnection client =
        rig.start().connect().send("POST / HTTP/1.1\nHost: a\nContent-Length: 50000000\n\n");
    CompletableFuture<Void> upload = client.sendZeros(50_000_000);
    RawConnection app = rig.accept();
    app.head();
    app.send("HTTP/1.1 413 Too Large\nContent-Length: 0\n\n").close();
    upload.join();
    assertThat(client.rest()).startsWith("HTTP/1.1 413");
  }

  /** Repeated, since the proxy may meet the close first or the failed write. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @EnabledOnOs(OS.LINUX)
  void anEarlyCloseDelimitedResponseIsCompleteOnlyAfterAnOrderlyClose(boolean orderly)
      throws IOException {
    rig.start();
    for (int i = 0; i < 20; i++) {
      RawConnection client = rig.connect().send("POST / HTTP/1.0\nContent-Length: 20000000\n\n");
      CompletableFuture<Void> upload = client.sendZeros(20_000_000);
      RawConnection app = rig.accept();
      app.head();
      app.skip(1_000_000);
      app.send("HTTP/1.0 413 Too Large\n\nno");
      if (orderly) {
        app.socket.shutdownOutput();
      }
      app.reset();
      if (orderly) {
        assertThat(client.rest()).startsWith("HTTP/1.0 413").endsWith("no");
        upload.join();
        assertThat(rig.faults).isEmpty();
      } else {
        int faults = i + 1;
        ProxyRig.until(() -> rig.faults.size() == faults);
      }
    }
  }

  @Test
  void aLongRequestOrAnIdleStreamDoesNotTimeOut() throws IOException {
    rig.limit("{name: one, concurrency: {total: {limit: 1}}}");
    RawConnection client = rig.start().connect().get("/");
    RawConnection app = rig.accept();
    app.head();
    rig.pass(2);
    rig.pass(Duration.ofDays(1));
    app.send("HTTP/1.1 200 OK\nContent-Length: 2\n\n");
    client.head();
    rig.pass(2);
    rig.pass(Duration.ofDays(1));
    app.send("ok");
    assertThat(client.read(2)).isEqualTo("ok");
  }

  @Test
  void withNoDescriptorLeftClientsGet502() throws Exception {
    rig.withoutDescriptors().start();

    assertThat(rig.connect().get("/").message()).startsWith("HTTP/1.1 502");
    assertThat(
            RawHttp2Connection.client(rig.connect())
                .request(1, "GET", true)
                .next(RawHttp2Connection.HEADERS)
                .status())
        .isEqualTo("502");
  }
}
