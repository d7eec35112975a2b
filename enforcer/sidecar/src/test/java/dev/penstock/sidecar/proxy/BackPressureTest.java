package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.sidecar.net.Sockets;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Memory does not depend on the size of a body. */
class BackPressureTest {
  /** More than an int counts. */
  private static final long HUGE = (1L << 31) + 1000;

  @RegisterExtension final ProxyRig rig = new ProxyRig();

  @Test
  void twoGigabytesPassEachWayAndAStalledReaderStopsTheWriter() throws IOException {
    RawConnection client =
        rig.start().connect().send("PUT / HTTP/1.1\nContent-Length: " + HUGE + "\n\n");
    RawConnection app = rig.accept();
    app.head();
    relay(client, app);
    app.send("HTTP/1.1 200 OK\nContent-Length: " + HUGE + "\n\n");
    client.head();
    relay(app, client);
  }

  private void relay(RawConnection from, RawConnection to) throws IOException {
    CompletableFuture<Void> poured = from.sendZeros(HUGE);
    ProxyRig.until(() -> rig.shared.memory.heldBytes() > 0);
    rig.pass(5);
    assertThat(poured).isNotDone();
    assertThat(Sockets.ALLOCATOR.pinnedDirectMemory()).isLessThan(2 << 20);
    to.skip(HUGE);
    poured.join();
  }

  @Test
  void aRefusedClientCanFinishItsUploadAndThenRead() throws IOException {
    rig.limit("{name: none, rate: {scope: Pod, total: {limit: 0, per: 1s}}}");
    RawConnection client =
        rig.start().connect().send("PUT / HTTP/1.1\nContent-Length: 50000000\n\n");
    client.sendZeros(50_000_000).join();
    assertThat(client.rest()).startsWith("HTTP/1.1 429").contains("connection: close");
  }

  @Test
  void aRefusedClientIsNotAskedForItsBody() throws IOException {
    rig.limit("{name: none, rate: {scope: Pod, total: {limit: 0, per: 1s}}}");
    RawConnection client = rig.start().connect();
    client.send("PUT / HTTP/1.1\nExpect: 100-continue\nContent-Length: 5\n\n");
    assertThat(client.rest()).startsWith("HTTP/1.1 429");
  }
}
