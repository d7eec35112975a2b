package dev.penstock.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.sidecar.net.SocketAddresses;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** The interceptor in a grpc-java server, with statuses read back into HTTP's. */
class GrpcBehaviourTest extends AdapterSuite {
  private static final MethodDescriptor<byte[], byte[]> PLACE =
      MethodDescriptor.newBuilder(new Bytes(), new Bytes())
          .setFullMethodName(PATH.substring(1))
          .setType(MethodDescriptor.MethodType.SERVER_STREAMING)
          .build();
  private static final Map<Status.Code, Integer> HTTP_STATUS =
      Map.of(
          Status.Code.OK,
          200,
          Status.Code.INVALID_ARGUMENT,
          400,
          Status.Code.FAILED_PRECONDITION,
          422,
          Status.Code.RESOURCE_EXHAUSTED,
          429,
          Status.Code.UNKNOWN,
          500,
          Status.Code.UNAVAILABLE,
          503);

  private final List<ServerCall<?, ?>> outerCalls = new CopyOnWriteArrayList<>();
  private boolean messagesAreStreams;
  private Server server;
  private ManagedChannel channel;
  private CallOptions options = CallOptions.DEFAULT;

  @Override
  void serve() throws IOException {
    var service =
        ServerServiceDefinition.builder("shop.Orders").addMethod(PLACE, this::startCall).build();
    server =
        NettyServerBuilder.forAddress(SocketAddresses.parse("127.0.0.1:0"))
            .addService(
                messagesAreStreams ? ServerInterceptors.useInputStreamMessages(service) : service)
            .intercept(new PenstockInterceptor(penstock, registry))
            .intercept(
                new ServerInterceptor() {
                  @Override
                  public <I, O> ServerCall.Listener<I> interceptCall(
                      ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
                    outerCalls.add(call);
                    return next.startCall(call, headers);
                  }
                })
            .build()
            .start();
    channel =
        NettyChannelBuilder.forAddress("127.0.0.1", server.getPort())
            .overrideAuthority("localhost:" + server.getPort())
            .usePlaintext()
            .disableRetry()
            .build();
  }

  private ServerCall.Listener<byte[]> startCall(ServerCall<byte[], byte[]> call, Metadata headers) {
    String[] action = headers.get(MeteredCall.key("do")).split(" ", 2);
    return ServerCalls.<byte[], byte[]>asyncServerStreamingCall(
            (request, out) -> act(action, request, call, out))
        .startCall(call, headers);
  }

  private void act(
      String[] action,
      byte[] request,
      ServerCall<byte[], byte[]> call,
      StreamObserver<byte[]> out) {
    switch (action[0]) {
      case "answer" -> out.onNext(new byte[Integer.parseInt(action[1])]);
      case "echo" -> out.onNext(request);
      case "stream" -> {
        for (int left = Integer.parseInt(action[1]); left > 0; left -= PART) {
          out.onNext(new byte[PART]);
        }
      }
      case "charge" -> PenstockInterceptor.permit().charge("rows", Long.parseLong(action[1]));
      case "report", "trailer" -> {
        Metadata trailers = new Metadata();
        trailers.put(MeteredCall.key("penstock-cost"), action[1]);
        if (action[0].equals("report")) {
          call.close(Status.OK, trailers);
        } else {
          out.onNext(request);
          held.add(() -> call.close(Status.OK, trailers));
        }
        return;
      }
      case "late" -> {
        Status status =
            switch (action[1]) {
              case "200" -> Status.OK;
              case "404" -> Status.NOT_FOUND;
              default -> Status.UNAVAILABLE;
            };
        held.add(() -> call.close(status, new Metadata()));
        return;
      }
      case "hold" -> {
        held.add(out::onCompleted);
        return;
      }
      default -> throw new IllegalStateException("a crash");
    }
    out.onCompleted();
  }

  @Test
  void aCallWaitsNoLongerThanItsDeadline() throws Exception {
    limit("concurrency: {total: {limit: 1}, queue: {timeout: 1h}}");
    var _ = send("acme", "hold", 0);
    nextHeld();
    options = options.withDeadlineAfter(10, TimeUnit.MINUTES);
    var second = send("globex", "answer 0", 0);
    awaitMetric("penstock_queued", 1);

    clock.advance(Duration.ofMinutes(10));

    assertThat(second.join().status()).isEqualTo(503);
  }

  @Test
  void aCallThatAnInterceptorFurtherOutClosesFreesItsSlotOrItsPlace() throws Exception {
    limit("concurrency: {total: {limit: 1}, queue: {timeout: 1h}}");
    var running = send("acme", "hold", 0);
    nextHeld();
    var waiting = send("globex", "hold", 0);
    awaitMetric("penstock_queued", 1);

    outerCalls.get(1).close(Status.UNAVAILABLE, new Metadata());
    awaitMetric("penstock_queued", 0);
    outerCalls.get(0).close(Status.UNAVAILABLE, new Metadata());

    awaitMetric("penstock_in_flight", 0);
    assertThat(List.of(running.join().status(), waiting.join().status())).containsOnly(503);
  }

  @Test
  void measuringAMessageThatIsAStreamDoesNotUseItUp() throws Exception {
    messagesAreStreams = true;
    limit(budget("RefuseNew", "{requestBytes: 1, responseBytes: 1}", "1K"));

    assertThat(send("acme", "echo", 30).join().bytes()).isEqualTo(30);

    awaitMetric("penstock_cost_total", 70);
  }

  @Test
  void aRefusalLeavesOutAHeaderThatMetadataCannotCarry() throws Exception {
    Path policy = writePolicy(folder, "rate: {scope: Pod, total: {limit: 0, per: 1s}}");
    start(Files.writeString(policy, Files.readString(policy).replace("X-Why", "X-Recycle-Bin")));

    assertThat(send("acme", "answer 0", 0).get(30, TimeUnit.SECONDS).status()).isEqualTo(429);
  }

  @Override
  boolean hasQueriesAndMethods() {
    return false;
  }

  @Override
  int framingBytes() {
    return 5;
  }

  @Override
  void stopServing() throws InterruptedException {
    channel.shutdownNow();
    server.shutdownNow().awaitTermination();
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored")
  CompletableFuture<Answer> send(String tenant, String action, int bodyBytes) {
    CompletableFuture<Answer> answer = new CompletableFuture<>();
    Metadata headers = new Metadata();
    headers.put(MeteredCall.key("x-tenant"), tenant);
    headers.put(MeteredCall.key("do"), action);
    extras.forEachHeader((name, value) -> headers.put(MeteredCall.key(name), value));
    ClientCall<byte[], byte[]> call = channel.newCall(PLACE, options);
    call.start(new Reader(answer), headers);
    call.request(Integer.MAX_VALUE);
    call.sendMessage(new byte[bodyBytes]);
    call.halfClose();
    answer.whenComplete((done, failure) -> call.cancel("hung up", null));
    return answer;
  }

  private static final class Reader extends ClientCall.Listener<byte[]> {
    private final CompletableFuture<Answer> answer;
    private final Map<String, String> fields = new HashMap<>();
    private int bytes;

    Reader(CompletableFuture<Answer> answer) {
      this.answer = answer;
    }

    @Override
    public void onHeaders(Metadata headers) {
      headers.keys().forEach(name -> fields.put(name, headers.get(MeteredCall.key(name))));
    }

    @Override
    public void onMessage(byte[] message) {
      bytes += message.length;
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      onHeaders(trailers);
      String pushback = fields.get("grpc-retry-pushback-ms");
      if (pushback != null) {
        fields.put("retry-after", Long.toString(Long.parseLong(pushback) / 1000));
      }
      String detail = Objects.requireNonNullElse(status.getDescription(), "");
      answer.complete(
          new Answer(HTTP_STATUS.getOrDefault(status.getCode(), -1), fields, bytes, detail));
    }
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] value) {
      return new ByteArrayInputStream(value);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        return stream.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
