package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What reaches the other side of an HTTP/1 exchange, byte for byte. */
class Http1ForwardingTest {
  @RegisterExtension final ProxyRig rig = new ProxyRig();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void forwardsARequestAsItCameAndReusesBothConnections(boolean nio) throws IOException {
    RawConnection client = (nio ? rig.onNio() : rig).start().connect();
    client.send(
        "POST /a//b%2F?q=Ã© HTTP/1.1\nHost: shop\nX-A: 1\nx-b: ü\nX-A: 2\nContent-Length: 2\n\nhi");
    RawConnection app = rig.accept();
    assertThat(app.message())
        .isEqualTo(
            "POST /a//b%2F?q=Ã© HTTP/1.1\nHost: shop\nX-A: 1\nx-b: ü\nX-A: 2\nContent-Length: 2\n"
                + "x-forwarded-for: 127.0.0.1\n\nhi");
    String response = "HTTP/1.1 201 Made It\nSet-Cookie: a\nSet-Cookie: b\nContent-Length: 2\n\nok";
    app.send(response);
    assertThat(client.message()).isEqualTo(response);

    client.get("/again");
    assertThat(app.answer("yes")).startsWith("GET /again ");
    assertThat(client.message()).endsWith("yes");
  }

  @Test
  void dropsHopByHopAndPenstockFieldsBothWays() throws IOException {
    RawConnection client = rig.start().connect();
    client.send(
        """
        GET / HTTP/1.1
        Host: shop
        Connection: keep-alive, X-Hop, Host
        X-Hop: 1
        Keep-Alive: 300
        Proxy-Connection: keep-alive
        TE: trailers, gzip
        Upgrade: websocket
        PENSTOCK-Request: forged
        Penstock_Request: forged
        X-Forwarded-For: 10.0.0.1
        X-Forwarded-For: 10.0.0.2

        """);
    RawConnection app = rig.accept();
    assertThat(app.head())
        .isEqualTo(
            """
            GET / HTTP/1.1
            Host: shop
            te: trailers
            connection: TE
            x-forwarded-for: 10.0.0.1, 10.0.0.2, 127.0.0.1

            """);
    app.send("HTTP/1.1 204 No Content\nConnection: close, X-Hop\nX-Hop: 1\nPenstock-Cost: a=1\n\n");
    assertThat(client.head()).isEqualTo("HTTP/1.1 204 No Content\n\n");
  }

  @Test
  void carriesChunkedBodiesWithTrailers() throws IOException {
    RawConnection client = rig.start().connect();
    client.send(
        "PUT / HTTP/1.1\nHost: shop\nTransfer-Encoding: chunked\n\n2\nhi\n0\nSum: 1\nPenstock-X: 1\n\n");
    RawConnection app = rig.accept();
    assertThat(app.head()).contains("Transfer-Encoding: chunked");
    assertThat(app.head()).isEqualTo("2\nhi\n0\nSum: 1\n\n");

    app.send(
        "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\nTrailer: Sum, Penstock-Cost\n\n3\none\n");
    assertThat(client.head()).contains("trailer: Sum\n");
    assertThat(client.until("one\n")).as("each event at once").isEqualTo("3\none\n");
    app.send("0\nSum: 2\nPenstock-Cost: a=1\n\n");
    assertThat(client.head()).isEqualTo("0\nSum: 2\n\n");
  }

  @ParameterizedTest
  @CsvSource({
    "HEAD, 200 OK, Content-Length: 99",
    "GET, 304 Not Modified, Content-Length: 99",
    "GET, 204 No Content, X-A: 1"
  })
  void expectsNoBodyWhereThereIsNone(String method, String status, String field)
      throws IOException {
    RawConnection client =
        rig.start().connect().send(method + " / HTTP/1.1\nHost: shop\n\n").get("/next");
    RawConnection app = rig.accept();
    app.head();
    app.send("HTTP/1.1 " + status + "\n" + field + "\n\n").answer("next");
    assertThat(client.head()).isEqualTo("HTTP/1.1 " + status + "\n" + field + "\n\n");
    assertThat(client.message()).startsWith("HTTP/1.1 200").endsWith("next");
  }

  @Test
  void passesInterimResponsesOn() throws IOException {
    RawConnection client = rig.start().connect();
    client.send("POST / HTTP/1.1\nHost: shop\nExpect: 100-continue\nContent-Length: 2\n\n");
    RawConnection app = rig.accept();
    assertThat(app.head()).contains("Expect: 100-continue");
    app.send("HTTP/1.1 103 Early Hints\nLink: </a>\n\nHTTP/1.1 100 Continue\n\n");
    assertThat(client.head()).isEqualTo("HTTP/1.1 103 Early Hints\nLink: </a>\n\n");
    assertThat(client.head()).isEqualTo("HTTP/1.1 100 Continue\n\n");
    client.send("hi");
    assertThat(app.read(2)).isEqualTo("hi");
    app.send("HTTP/1.1 204 No Content\n\n");
    assertThat(client.head()).isEqualTo("HTTP/1.1 204 No Content\n\n");
  }

  @Test
  void speaksHttp10() throws IOException {
    RawConnection client = rig.start().connect().send("GET / HTTP/1.0\nConnection: Keep-Alive\n\n");
    RawConnection app = rig.accept();
    assertThat(app.answer("one")).startsWith("GET / HTTP/1.0\nconnection: keep-alive\n");
    assertThat(client.message()).contains("connection: keep-alive\n").endsWith("one");

    client.send("GET / HTTP/1.0\n\n");
    app = rig.accept();
    app.head();
    app.send("HTTP/1.0 200 OK\n\nuntil the end").close();
    assertThat(client.rest()).isEqualTo("HTTP/1.0 200 OK\nconnection: close\n\nuntil the end");
  }

  @Test
  void answersPipelinedRequestsInOrderRefusalsIncluded() throws IOException {
    rig.limit("{name: none, match: [{path: /no}], rate: {scope: Pod, total: {limit: 0, per: 1s}}}");
    RawConnection client = rig.start().connect();
    client.send(
        "GET /1 HTTP/1.1\nHost: a\n\nPOST /no HTTP/1.1\nHost: a\nContent-Length: 3\n\nGET"
            + "HEAD /no HTTP/1.1\nHost: a\n\nGET /2 HTTP/1.1\nHost: a\n\n");
    RawConnection app = rig.accept();
    app.answer("one");
    assertThat(app.answer("two")).startsWith("GET /2 ");
    assertThat(client.message()).endsWith("one");
    assertThat(client.message()).startsWith("HTTP/1.1 429").contains("shop/none");
    assertThat(client.head()).startsWith("HTTP/1.1 429");
    assertThat(client.message()).startsWith("HTTP/1.1 200").endsWith("two");
  }

  @Test
  void limitsAnAbsoluteTargetByItsOwnHostAndPath() throws IOException {
    rig.limit(
        "{name: one, match: [{host: shop, path: /a}], rate: {scope: Pod, total: {limit: 1, per: 1h}}}");
    String request = "GET http://shop:80/a?b HTTP/1.1\nHost: other\n\n";
    RawConnection client = rig.start().connect().send(request + request);
    assertThat(rig.accept().answer(""))
        .startsWith("GET http://shop:80/a?b HTTP/1.1\nhost: shop:80\n");
    assertThat(client.message()).startsWith("HTTP/1.1 200");
    assertThat(client.message()).startsWith("HTTP/1.1 429").contains("retry-after: 3600");
  }

  @Test
  void eachRefusalHasItsOwnRetryAfter() throws IOException {
    rig.limit("{name: one, rate: {scope: Pod, total: {limit: 1, per: 1m}}}");
    RawConnection client = rig.start().connect().get("/");
    rig.accept().answer("");
    client.message();
    for (int left = 60; left > 0; left--) {
      assertThat(client.get("/").message()).contains("retry-after: " + left + "\n");
      assertThat(client.get("/").message()).contains("retry-after: " + left + "\n");
      rig.clock.advance(Duration.ofSeconds(1));
    }
  }

  @Test
  void readsKeysAsUtf8() throws IOException {
    rig.limit(
        "{name: one, key: [{header: X-Tenant}], rate: {scope: Pod, overrides: [{keys: [müller], limit: 0, per: 1s}]}}");
    RawConnection client = rig.start().connect().send("GET / HTTP/1.1\nX-Tenant: mÃ¼ller\n\n");
    assertThat(client.message()).startsWith("HTTP/1.1 429");
  }

  @ParameterizedTest
  @CsvSource({
    "GET /ws, 101 Switching Protocols",
    "CONNECT db:5432, 200 OK",
  })
  void aTunnelCarriesBytesBothWaysAndHoldsItsSlot(String request, String status)
      throws IOException {
    rig.limit("{name: one, concurrency: {total: {limit: 1}}}");
    RawConnection client = rig.start().connect();
    client.send(request + " HTTP/1.1\nHost: shop\nConnection: Upgrade\nUpgrade: chat\n\nearly");
    RawConnection app = rig.accept();
    assertThat(app.head()).contains("Upgrade: chat", "connection: Upgrade");
    app.send("HTTP/1.1 " + status + "\nConnection: Upgrade\nUpgrade: chat\n\nhello");
    assertThat(client.head()).startsWith("HTTP/1.1 " + status);
    assertThat(client.read(5)).isEqualTo("hello");
    assertThat(app.read(5)).isEqualTo("early");

    rig.pass(40);
    assertThat(rig.inFlight()).isEqualTo(1);
    client.send("bye").socket.shutdownOutput();
    assertThat(app.rest()).isEqualTo("bye");
    app.send("so long").close();
    assertThat(client.rest()).isEqualTo("so long");
    ProxyRig.until(() -> rig.inFlight() == 0 && rig.shared.connections() == 0);
  }

  @Test
  void opensNoTunnelInWhichRequestsWouldEscapeTheLimits() throws IOException {
    RawConnection client = rig.start().connect();
    client.send(
        "GET / HTTP/1.1\nHost: a\nConnection: Upgrade, HTTP2-Settings\nUpgrade: h2c\nHTTP2-Settings: AA\n\n");
    RawConnection app = rig.accept();
    assertThat(app.head()).doesNotContainIgnoringCase("upgrade").doesNotContain("HTTP2");
    app.send("HTTP/1.1 101 Switching Protocols\nUpgrade: h2c\n\n");
    assertThat(client.message()).startsWith("HTTP/1.1 502");
  }

  @Test
  void aClientThatClosesItsSideStillGetsTheAnswer() throws IOException {
    RawConnection client = rig.start().connect().get("/");
    client.socket.shutdownOutput();
    RawConnection app = rig.accept();
    assertThat(app.rest()).as("the application sees the close too").startsWith("GET /");
    rig.settle();
    CompletableFuture<Void> poured =
        app.send("HTTP/1.1 200 OK\nContent-Length: 50000000\n\n").sendZeros(50_000_000);
    ProxyRig.until(() -> rig.shared.memory.heldBytes() > 0);
    client.head();
    client.skip(50_000_000);
    poured.join();
    assertThat(client.rest()).isEmpty();
  }

  @Test
  void anApplicationMayAnswerFirstAndReadAfterwards() throws IOException {
    RawConnection client =
        rig.start().connect().send("POST / HTTP/1.1\nHost: a\nContent-Length: 4\n\nab");
    RawConnection app = rig.accept();
    app.answer("early");
    assertThat(client.message()).endsWith("early");
    client.send("cd");
    assertThat(app.rest()).isEqualTo("abcd");
  }

  @Test
  void servesSeveralPortsAndIpv6() throws IOException {
    ServerSocket first = rig.closing(new ServerSocket(0, 1, ProxyRig.LOOPBACK));
    ServerSocket second = rig.closing(new ServerSocket());
    InetAddress six = NetUtil.LOCALHOST6;
    try {
      second.bind(new InetSocketAddress(six, 0));
    } catch (SocketException e) {
      org.junit.jupiter.api.Assumptions.abort("this machine has no IPv6 loopback");
    }
    rig.start(
        List.of(
            new ProxyRoute(
                new InetSocketAddress(six, 0), (InetSocketAddress) first.getLocalSocketAddress()),
            new ProxyRoute(
                new InetSocketAddress(ProxyRig.LOOPBACK, 0),
                (InetSocketAddress) second.getLocalSocketAddress())));
    rig.closing(new RawConnection(new Socket(six, rig.port()))).get("/first");
    rig.closing(
            new RawConnection(
                new Socket(ProxyRig.LOOPBACK, rig.proxy.addresses().get(1).getPort())))
        .get("/second");
    assertThat(rig.closing(new RawConnection(first.accept())).head())
        .contains("/first", "x-forwarded-for: ::1");
    assertThat(rig.closing(new RawConnection(second.accept())).head())
        .contains("/second", "127.0.0.1");
  }

  @Test
  void saysWhichPortIsTaken() throws IOException {
    var taken =
        (InetSocketAddress)
            rig.closing(new ServerSocket(0, 1, ProxyRig.LOOPBACK)).getLocalSocketAddress();
    assertThatThrownBy(() -> rig.start(List.of(new ProxyRoute(taken, taken))))
        .hasMessageContaining("cannot listen on 127.0.0.1:" + taken.getPort());
  }
}
