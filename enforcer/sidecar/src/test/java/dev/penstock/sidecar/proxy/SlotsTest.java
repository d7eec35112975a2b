package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.penstock.sidecar.proxy.context.ProxyFault;
import dev.penstock.sidecar.proxy.context.ProxyLimits;
import java.io.IOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How long a request keeps its slot, and what waiting for one may cost. */
class SlotsTest {
  private static final String EXPECTING =
      "PUT / HTTP/1.1\nExpect: 100-continue\nContent-Length: 2\n\n";

  @RegisterExtension final ProxyRig rig = new ProxyRig();

  private RawConnection holder;
  private RawConnection app;

  private void takeTheOnlySlot(String request) throws IOException {
    rig.limit(
        "{name: one, concurrency: {total: {limit: 1}, queue: {timeout: 1h}, hangUpGrace: 20s}}");
    holder = rig.start().connect().send(request);
    app = rig.accept();
    app.head();
  }

  private void takeTheOnlySlot() throws IOException {
    takeTheOnlySlot("GET / HTTP/1.1\n\n");
  }

  @Test
  void aWaiterIsServedWholeOnceTheLastByteIsOut() throws IOException {
    takeTheOnlySlot();
    RawConnection waiter =
        rig.connect().send("PUT / HTTP/1.1\nExpect: 100-continue\nContent-Length: 9000000\n\n");
    CompletableFuture<Void> upload = waiter.sendZeros(9_000_000);
    ProxyRig.until(() -> rig.queued() == 1);
    app.send("HTTP/1.1 200 OK\nContent-Length: 2\n\no");
    holder.until("\n\no");
    rig.pass(2);
    assertThat(rig.queued()).isEqualTo(1);
    assertThat(waiter.available()).as("no 100 yet").isZero();
    assertThat(rig.shared.memory.heldBytes()).as("its body is not buffered").isLessThan(8 << 10);

    app.send("k");
    assertThat(app.head()).startsWith("PUT");
    app.skip(9_000_000);
    upload.join();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWaiterThatLeavesNeverReachesTheApplication(boolean reset) throws IOException {
    takeTheOnlySlot();
    RawConnection waiter = rig.connect().send("POST /left HTTP/1.1\nContent-Length: 2\n\nhi");
    ProxyRig.until(() -> rig.queued() == 1);
    leave(waiter, reset);
    ProxyRig.until(() -> rig.queued() == 0);
    app.send("HTTP/1.1 204 No Content\n\n");
    holder.head();
    holder.get("/next");
    assertThat(app.head()).startsWith("GET /next");
  }

  @Test
  void waitingRequestsShareAMemoryBudget() throws IOException {
    ProxyLimits usual = ProxyLimits.DEFAULTS;
    rig.limits =
        new ProxyLimits(
            usual.headerBytes(), usual.headerTimeout(), usual.idleTimeout(), 100, 1, 1, 50_000, 0);
    takeTheOnlySlot();
    String large = "GET / HTTP/1.1\nCookie: " + "c".repeat(30_000) + "\n\n";
    rig.connect().send(large);
    ProxyRig.until(() -> rig.queued() == 1);
    assertThat(rig.connect().send(large).message()).startsWith("HTTP/1.1 503");
    assertThat(rig.queued()).isEqualTo(1);
    assertThat(rig.faults).containsExactly(ProxyFault.OUT_OF_BUFFER);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterAHangUpTheSlotLastsUntilTheAnswer(boolean reset) throws IOException {
    takeTheOnlySlot();
    leave(holder, reset);
    rig.pass(19);
    assertThat(rig.inFlight()).isEqualTo(1);
    app.socket.setSoTimeout(1);
    assertThatThrownBy(() -> app.read(1))
        .as("still open")
        .isInstanceOf(SocketTimeoutException.class);
    app.send("HTTP/1.1 200 OK\nContent-Length: 2\n\nok");
    ProxyRig.until(() -> rig.inFlight() == 0 && rig.shared.connections() == 0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void orUntilTheGraceEnds(boolean reset) throws IOException {
    takeTheOnlySlot();
    leave(holder, reset);
    rig.pass(21);
    assertThat(app.rest()).isEmpty();
    assertThat(rig.inFlight()).isZero();
  }

  @Test
  void aClientThatClosesAndThenResetsDoesNotKeepTheLoopBusy() throws Exception {
    takeTheOnlySlot();
    holder.socket.shutdownOutput();
    rig.settle();
    leave(holder, true);
    long before = rig.loopCpuNanos();
    Thread.sleep(300);
    assertThat(rig.loopCpuNanos() - before).isLessThan(Duration.ofMillis(50).toNanos());
  }

  @Test
  void anIncompleteRequestGetsNoHangUpGrace() throws IOException {
    takeTheOnlySlot("POST / HTTP/1.1\nContent-Length: 9\n\nhalf");
    holder.close();
    assertThat(app.rest()).isEqualTo("half");
    ProxyRig.until(() -> rig.inFlight() == 0);
  }

  @Test
  void aStreamEndsWhenItsClientLeaves() throws IOException {
    takeTheOnlySlot();
    app.send("HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n");
    holder.head();
    holder.close();
    assertThat(app.rest()).isEmpty();
    rig.pass(2);
    assertThat(rig.inFlight()).isZero();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theKernelSoonAsksWhetherAQuietClientIsStillThere() throws IOException {
    takeTheOnlySlot();
    // The proxy's socket, its state and queues, and then timer 2 in hundredths of a second.
    Pattern timer =
        Pattern.compile(
            ":%04X \\w+:%04X 01 \\S+ 02:(\\w+)"
                .formatted(rig.port(), holder.socket.getLocalPort()));
    StringBuilder sockets = new StringBuilder(Files.readString(Path.of("/proc/net/tcp")));
    if (Files.exists(Path.of("/proc/net/tcp6"))) {
      sockets.append(Files.readString(Path.of("/proc/net/tcp6")));
    }
    assertThat(timer.matcher(sockets).results().map(found -> Long.parseLong(found.group(1), 16)))
        .isNotEmpty()
        .allSatisfy(hundredths -> assertThat(hundredths).isLessThanOrEqualTo(3000));
  }

  @Test
  void aSlowUploadTimesOut() throws IOException {
    takeTheOnlySlot("POST / HTTP/1.1\nContent-Length: 1000000\n\n");
    upload(20, 1100);
    assertThat(rig.inFlight()).as("above 1 KiB/s").isEqualTo(1);
    for (int second = 0; second < 20 && rig.inFlight() > 0; second++) {
      holder.send("x".repeat(500));
      rig.pass(1);
    }
    assertThat(holder.message()).startsWith("HTTP/1.1 408");
    assertThat(rig.faults).containsExactly(ProxyFault.SLOW_CLIENT);
  }

  private void upload(int seconds, int bytesEach) throws IOException {
    for (int second = 0; second < seconds; second++) {
      holder.send("x".repeat(bytesEach));
      app.skip(bytesEach);
      rig.pass(1);
    }
  }

  @Test
  void aClientThatAwaitsContinueGetsOneAndNoTimeout() throws IOException {
    takeTheOnlySlot(EXPECTING);
    rig.pass(15);
    assertThat(holder.head()).isEqualTo("HTTP/1.1 100 Continue\n\n");
    holder.send("hi");
    rig.pass(30);
    app.send("HTTP/1.1 100 Continue\n\n");
    assertThat(app.read(2)).isEqualTo("hi");
    app.send("HTTP/1.1 204 No Content\n\n");
    assertThat(holder.head()).as("no second 100").startsWith("HTTP/1.1 204");
  }

  @Test
  void theUploadTimeoutStartsAtTheContinue() throws IOException {
    takeTheOnlySlot(EXPECTING);
    rig.pass(8);
    app.send("HTTP/1.1 100 Continue\n\n");
    holder.head();
    rig.pass(8);
    assertThat(rig.faults).isEmpty();
    rig.pass(5);
    assertThat(holder.message()).startsWith("HTTP/1.1 408");
  }

  @Test
  void expectingAContinueThatNeverComesDoesNotKeepASlot() throws IOException {
    takeTheOnlySlot(EXPECTING);
    rig.pass(25);
    assertThat(holder.head()).startsWith("HTTP/1.1 100");
    assertThat(holder.message()).startsWith("HTTP/1.1 408");
  }

  @Test
  void anHttp10ClientNeverGetsAContinue() throws IOException {
    takeTheOnlySlot(EXPECTING.replace("HTTP/1.1", "HTTP/1.0"));
    rig.pass(13);
    assertThat(holder.message()).startsWith("HTTP/1.1 408");
  }

  @Test
  void aClientThatDoesNotReadTimesOut() throws IOException {
    takeTheOnlySlot();
    CompletableFuture<Void> download =
        app.send("HTTP/1.1 200 OK\nContent-Length: 99000000\n\n").sendZeros(99_000_000);
    ProxyRig.until(
        () -> {
          rig.pass(1);
          return rig.inFlight() == 0;
        });
    assertThat(rig.faults).containsExactly(ProxyFault.SLOW_CLIENT);
    assertThatThrownBy(download::join).hasRootCauseInstanceOf(SocketException.class);
  }

  @Test
  void aSlowClientWithoutASlotDoesNotTimeOut() throws IOException {
    rig.limit("{name: one, mode: DryRun, concurrency: {total: {limit: 1}}}");
    holder = rig.start().connect().send("POST / HTTP/1.1\nContent-Length: 100\n\n");
    app = rig.accept();
    app.head();
    upload(30, 1);
    assertThat(rig.faults).isEmpty();
  }

  private void leave(RawConnection client, boolean reset) throws IOException {
    if (reset) {
      client.reset();
    } else {
      client.close();
    }
    rig.settle();
  }
}
