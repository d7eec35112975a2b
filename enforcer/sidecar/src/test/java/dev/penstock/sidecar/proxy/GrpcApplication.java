package dev.penstock.sidecar.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * A grpc-java server. Its one method of its own takes each message as an order, so that a call can
 * take any of the four shapes: {@code fail}, {@code hang}, a number of answers, or text to echo.
 */
final class GrpcApplication implements AutoCloseable {
  static final Metadata.Key<String> NOTE =
      Metadata.Key.of("note", Metadata.ASCII_STRING_MARSHALLER);
  static final Metadata.Key<String> COST =
      Metadata.Key.of("penstock-cost", Metadata.ASCII_STRING_MARSHALLER);

  private static final MethodDescriptor.Marshaller<String> TEXT =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(String text) {
          return new ByteArrayInputStream(text.getBytes(UTF_8));
        }

        @Override
        public String parse(InputStream bytes) {
          try {
            return new String(bytes.readAllBytes(), UTF_8);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        }
      };

  static final MethodDescriptor<String, String> TALK =
      MethodDescriptor.newBuilder(TEXT, TEXT)
          .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
          .setFullMethodName("test.Shop/Talk")
          .build();

  final AtomicInteger calls = new AtomicInteger();
  final AtomicInteger cancelled = new AtomicInteger();
  final Server server;

  GrpcApplication(int streamsPerConnection) throws IOException {
    server =
        NettyServerBuilder.forAddress(
                new InetSocketAddress(ProxyRig.LOOPBACK, 0), InsecureServerCredentials.create())
            .maxConcurrentCallsPerConnection(streamsPerConnection)
            .addService(
                ServerServiceDefinition.builder("test.Shop").addMethod(TALK, this::talk).build())
            .addService(new HealthStatusManager().getHealthService())
            .addService(ProtoReflectionServiceV1.newInstance())
            .build()
            .start();
  }

  private ServerCall.Listener<String> talk(ServerCall<String, String> call, Metadata request) {
    calls.incrementAndGet();
    call.request(Integer.MAX_VALUE);
    return new ServerCall.Listener<>() {
      private boolean begun;
      private boolean settled;

      @Override
      public void onMessage(String order) {
        if (order.equals("fail")) {
          call.close(Status.NOT_FOUND.withDescription("kein Glück"), trailers());
          settled = true;
        } else if (order.equals("hang")) {
          settled = true;
        } else if (order.matches("\\d{1,3}")) {
          IntStream.range(0, Integer.parseInt(order)).forEach(i -> send("item " + i));
        } else {
          send(order);
        }
      }

      private void send(String text) {
        if (!begun) {
          begun = true;
          call.sendHeaders(new Metadata());
        }
        call.sendMessage(text);
      }

      @Override
      public void onHalfClose() {
        if (!settled) {
          call.close(Status.OK, trailers());
        }
      }

      @Override
      public void onCancel() {
        cancelled.incrementAndGet();
      }
    };
  }

  private static Metadata trailers() {
    Metadata trailers = new Metadata();
    trailers.put(NOTE, "goodbye");
    trailers.put(COST, "rows=3");
    return trailers;
  }

  @Override
  public void close() {
    server.shutdownNow();
  }
}
