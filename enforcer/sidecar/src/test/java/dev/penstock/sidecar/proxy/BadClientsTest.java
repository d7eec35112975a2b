package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stated limits, and requests that could be read in two ways. */
class BadClientsTest {
  @RegisterExtension final ProxyRig rig = new ProxyRig();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
        "POST / HTTP/1.1\r\nContent-Length: +1\r\n\r\na",
        "POST / HTTP/1.1\r\nTransfer-Encoding: chunked, gzip\r\n\r\n0\r\n\r\n",
        "POST / HTTP/1.1\r\nTransfer-Encoding: xchunked\r\n\r\n0\r\n\r\n",
        "POST / HTTP/1.1\r\nTransfer-Encoding : chunked\r\n\r\n0\r\n\r\n",
        "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
        "GET / HTTP/1.1\r\nSec-WebSocket-Key1: a\r\nSec-WebSocket-Key2: b\r\n\r\nGET /adm",
        "GET / HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n",
        "GET / HTTP/1.1\r\nA: b\rForged: c\r\n\r\n",
        "GET / HTTP/1.1\r\nA: b\nForged: c\r\n\r\n",
        "GET / HTTP/1.1\r\nA: b\0\r\n\r\n",
        "GET api HTTP/1.1\r\n\r\n",
        "GET /api#x HTTP/1.1\r\n\r\n",
        "GET /a\u001b[2J HTTP/1.1\r\n\r\n",
        "GET http://user@shop/ HTTP/1.1\r\n\r\n",
        "GET / HTTP/3.0\r\n\r\n",
        "\u0016\u0003\u0001 a TLS hello\r\n\r\n"
      })
  void refusesWhatIsAmbiguous(String request) throws IOException {
    assertThat(rig.start().connect().sendRaw(request).rest())
        .startsWith("HTTP/1.1 400")
        .contains("connection: close", "The request is malformed: ");
    assertThat(rig.faults).containsExactly(ProxyFault.MALFORMED_REQUEST);
  }

  @Test
  void takesALargeHeadAndRefusesALargerOne() throws IOException {
    RawConnection client =
        rig.start().connect().send("GET / HTTP/1.1\nCookie: " + "c".repeat(60_000) + "\n\n");
    assertThat(rig.accept().answer("")).contains("c".repeat(60_000));
    client.message();
    client.send("GET / HTTP/1.1\nCookie: " + "c".repeat(70_000) + "\n\n");
    assertThat(client.rest()).startsWith("HTTP/1.1 431").contains("65536 bytes");
  }

  @Test
  void aSlowHeadTimesOut() throws IOException {
    RawConnection client = rig.start().connect().send("GET / HTTP/1.1\n");
    ProxyRig.until(() -> rig.shared.memory.heldBytes() > 0);
    for (int second = 0; second < 31; second++) {
      client.send("A: b\n");
      rig.pass(1);
    }
    assertThat(client.rest()).startsWith("HTTP/1.1 408");
  }

  @Test
  void unfinishedHeadsShareABudget() throws IOException {
    rig.start();
    for (int i = 0; i < 6; i++) {
      rig.connect().send("GET / HTTP/1.1\n" + "a:b\n".repeat(15_000));
    }
    ProxyRig.until(() -> rig.faults.contains(ProxyFault.OUT_OF_BUFFER));
    RawConnection client = rig.connect().get("/");
    rig.accept().answer("ok");
    assertThat(client.message()).endsWith("ok");
  }

  @Test
  void idleConnectionsAreClosedAfterAnHour() throws IOException {
    RawConnection silent = rig.start().connect();
    RawConnection used = rig.connect().get("/");
    rig.accept().answer("");
    used.message();
    rig.pass(Duration.ofMinutes(59));
    assertThat(rig.shared.connections()).isEqualTo(2);
    rig.pass(Duration.ofMinutes(1));
    assertThat(silent.rest() + used.rest()).isEmpty();
  }

  @Test
  void connectionsPastTheLimitAreRefusedUntilIdleOnesMakeRoom() throws IOException {
    ProxyLimits usual = ProxyLimits.DEFAULTS;
    rig.limits =
        new ProxyLimits(
            usual.headerBytes(), usual.headerTimeout(), usual.idleTimeout(), 2, 1, 1, 1, 0);
    rig.start().connect();
    rig.connect();
    ProxyRig.until(() -> rig.shared.connections() == 2);
    assertThat(rig.connect().get("/").rest())
        .startsWith("HTTP/1.1 503")
        .contains("Too many connections");
    rig.pass(11);
    RawConnection client = rig.connect().get("/");
    rig.accept().answer("ok");
    assertThat(client.message()).endsWith("ok");
  }

  @Test
  void aClientThatReadsNoAnswersIsNotReadFrom() throws IOException {
    rig.limit("{name: none, rate: {scope: Pod, total: {limit: 0, per: 1s}}}");
    int requests = 50_000;
    RawConnection client = rig.start().connect();
    CompletableFuture<Void> sent =
        CompletableFuture.runAsync(
            () -> {
              try {
                client.send("GET / HTTP/1.1\n\n".repeat(requests));
              } catch (IOException e) {
                throw new UncheckedIOException(e);
              }
            });
    ProxyRig.until(() -> client.available() > 0);
    rig.pass(3);
    assertThat(rig.engine.report().policies().get(0).limits().get(0).refused())
        .isLessThan(requests);
    client.skip(
        (client.head().replace("\n", "\r\n").length() + client.until("}\n").length())
            * (requests - 1L));
    sent.join();
  }
}
