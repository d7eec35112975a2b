package dev.penstock.sidecar.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.vertx.core.Future;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** gRPC between grpc-java, or grpcurl, and a grpc-java server. */
@Timeout(120)
class GrpcTest {
  private static final String ONE_SLOT =
      "{name: one, concurrency: {total: {limit: 1}, queue: {timeout: 1h}}}";

  @RegisterExtension final ProxyRig rig = new ProxyRig();

  private GrpcApplication application;
  private ManagedChannel channel;

  private static final class Call extends ClientCall.Listener<String> {
    final BlockingQueue<String> answers = new LinkedBlockingQueue<>();
    final CompletableFuture<Status> status = new CompletableFuture<>();
    final ClientCall<String, String> call;
    volatile Metadata trailers;

    Call(ManagedChannel channel, CallOptions options) {
      call = channel.newCall(GrpcApplication.TALK, options);
      call.start(this, new Metadata());
      call.request(Integer.MAX_VALUE);
    }

    Call say(String... orders) {
      Stream.of(orders).forEach(call::sendMessage);
      return this;
    }

    Status.Code end() {
      call.halfClose();
      return status.join().getCode();
    }

    @Override
    public void onMessage(String answer) {
      answers.add(answer);
    }

    @Override
    public void onClose(Status ended, Metadata received) {
      trailers = received;
      status.complete(ended);
    }
  }

  @BeforeEach
  void start() throws IOException {
    application = rig.closing(new GrpcApplication(10));
    channel = channelTo(rig.start(application.server.getPort()).port());
  }

  private ManagedChannel channelTo(int port) {
    ManagedChannel opened =
        NettyChannelBuilder.forAddress(
                new InetSocketAddress(ProxyRig.LOOPBACK, port), InsecureChannelCredentials.create())
            .build();
    rig.closing(opened::shutdownNow);
    return opened;
  }

  private Call call() {
    return new Call(channel, CallOptions.DEFAULT);
  }

  /** A call that the application has begun to answer, and that stays open. */
  private Call running() throws InterruptedException {
    Call call = call().say("hello");
    assertThat(call.answers.take()).isEqualTo("hello");
    return call;
  }

  @ParameterizedTest
  @ValueSource(strings = {"unary", "500", "0,0,sum", "a,2,b", "fail", "3,fail", "LARGE,LARGE"})
  void everyShapeOfCallGivesWhatItGivesDirectly(String orders) {
    String[] messages = orders.replace("LARGE", "x".repeat(3_000_000)).split(",");
    rig.limit(ONE_SLOT);
    assertThat(transcript(channel, messages))
        .isEqualTo(transcript(channelTo(application.server.getPort()), messages))
        .contains("goodbye");
  }

  private static List<Object> transcript(ManagedChannel channel, String... messages) {
    Call call = new Call(channel, CallOptions.DEFAULT).say(messages);
    call.end();
    return List.of(
        List.copyOf(call.answers),
        call.status.join().toString(),
        call.trailers.get(GrpcApplication.NOTE));
  }

  @Test
  void grpcurlGetsWhatItGetsDirectlyAndReadsARefusal() throws Exception {
    assertThat(grpcurl(rig.port()))
        .isEqualTo(grpcurl(application.server.getPort()))
        .contains("SERVING");
    rig.limit(
        "{name: none, match: [{path: /grpc.health.v1.Health/Check}], rate: {scope: Pod, total: {limit: 0, per: 1s}}}");
    assertThat(grpcurl(rig.port())).contains("ResourceExhausted", "shop/none");
  }

  private static String grpcurl(int port) throws Exception {
    return ExternalClient.run(
        "grpcurl", List.of("-v", "-plaintext", "127.0.0.1:" + port, "grpc.health.v1.Health/Check"));
  }

  @Test
  void aRefusalComesInGrpcsOwnForm() {
    rig.limit("{name: one, rate: {scope: Pod, total: {limit: 1, per: 1500ms}}}");
    assertThat(call().say("a").end()).isEqualTo(Status.Code.OK);
    Call refused = call().say("a");
    assertThat(refused.end()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
    assertThat(
            refused.trailers.get(
                Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER)))
        .isEqualTo("1500");
  }

  @Test
  void aCostInTheTrailersIsChargedAndHidden() {
    rig.limit(
        "{name: rows, budget: {scope: Pod, cost: {reported: {rows: 2}}, total: {limit: 99, per: 1h}}}");
    Call call = call().say("a");
    call.end();
    assertThat(call.trailers.get(GrpcApplication.COST)).isNull();
    assertThat(rig.cost()).isEqualTo(6);
  }

  @Test
  void cancellingReachesTheApplicationAndFreesTheSlotAtOnce() throws Exception {
    rig.limit(ONE_SLOT);
    Call call = running();
    rig.pass(30);
    assertThat(rig.inFlight()).as("a quiet stream keeps its slot").isEqualTo(1);
    call.call.cancel("enough", null);
    ProxyRig.until(() -> application.cancelled.get() == 1 && rig.inFlight() == 0);
  }

  @Test
  void aDeadlineThatPassesInTheQueueNeverReachesTheApplication() throws Exception {
    rig.limit(ONE_SLOT);
    Call holder = running();
    Call waiter =
        new Call(channel, CallOptions.DEFAULT.withDeadlineAfter(10, TimeUnit.MINUTES)).say("a");
    ProxyRig.until(() -> rig.queued() == 1);
    rig.pass(Duration.ofMinutes(10));
    assertThat(waiter.end()).isEqualTo(Status.Code.UNAVAILABLE);
    assertThat(holder.end()).isEqualTo(Status.Code.OK);
    assertThat(application.calls).hasValue(1);
  }

  @Test
  void queuedStreamsDoNotStarveAnAdmittedOne() throws Exception {
    rig.limit(ONE_SLOT);
    Call holder = running();
    String large = "x".repeat(200_000);
    List<Call> waiters = Stream.generate(() -> call().say(large)).limit(120).toList();
    ProxyRig.until(() -> rig.shared.memory.heldBytes() >= 120 * 65_535L);
    for (int i = 0; i < 20; i++) {
      assertThat(holder.say(large).answers.take()).isEqualTo(large);
    }
    assertThat(rig.shared.memory.heldBytes())
        .as("one window each")
        .isLessThan(120 * 70_000L + (1 << 20));
    waiters.forEach(waiter -> waiter.call.halfClose());
    holder.end();
    assertThat(waiters)
        .allMatch(waiter -> waiter.status.join().isOk() && waiter.answers.contains(large));
  }

  @Test
  void theApplicationsLimitOnStreamsIsNoHiddenQueue() {
    for (int i = 0; i < 35; i++) {
      call().say("hang");
    }
    ProxyRig.until(() -> application.calls.get() == 35);
  }

  @Test
  void interruptStopsAStream() throws Exception {
    rig.limit(
        "{name: bytes, budget: {scope: Pod, whenSpent: Interrupt, total: {limit: 100, per: 1h}}}");
    assertThat(running().say("99").end()).isEqualTo(Status.Code.RESOURCE_EXHAUSTED);
  }

  @Test
  void anApplicationThatDiesOrIsDownIsUnavailable() throws Exception {
    Call call = running();
    application.server.shutdownNow().awaitTermination();
    assertThat(call.status.join().getCode()).isIn(Status.Code.UNAVAILABLE, Status.Code.CANCELLED);
    assertThat(call().say("a").end()).isEqualTo(Status.Code.UNAVAILABLE);
  }

  @Test
  void drainingSendsClientsAwayAndFailsNoCall() throws Exception {
    Call running = running();
    Future<Void> drained = rig.proxy.drain();
    ProxyRig.until(() -> channel.getState(false) == io.grpc.ConnectivityState.IDLE);
    assertThat(call().say("late").end()).isEqualTo(Status.Code.OK);
    assertThat(drained.isComplete()).isFalse();
    assertThat(running.say("more").end()).isEqualTo(Status.Code.OK);
    ProxyRig.join(drained);
  }
}
