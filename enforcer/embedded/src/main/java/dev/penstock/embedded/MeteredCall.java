package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.RequestCharges;
import dev.penstock.engine.Ticket.Ending;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.KnownLength;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor.Marshaller;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;

/** Charges a gRPC call's messages, and ends its permit when the service closes it. */
final class MeteredCall<I, O> extends SimpleForwardingServerCall<I, O> {
  /** Each message has a flag and a length before it, which a proxy counts too. */
  private static final int FRAME_BYTES = 5;

  private static final Pattern TEXT_KEY = Pattern.compile("[-_.0-9a-z]+(?<!-bin)");
  private static final Metadata.Key<String> COST = key(RequestCharges.COST_HEADER);
  private static final Set<String> WRITTEN_BY_GRPC =
      Set.of("content-type", "grpc-status", "grpc-message");

  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile boolean refused;
  private volatile Permit permit = Permit.FREE;

  MeteredCall(ServerCall<I, O> call) {
    super(call);
  }

  /** Metadata allows fewer names than HTTP, and those that end in -bin hold no text. */
  static boolean isTextKey(String lowerCaseName) {
    return TEXT_KEY.matcher(lowerCaseName).matches();
  }

  static Metadata.Key<String> key(String name) {
    return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
  }

  void admitted(Permit given) {
    permit = given;
  }

  Permit permit() {
    return permit;
  }

  boolean wasRefused() {
    return refused;
  }

  boolean wasClosedByService() {
    return closed.get() && !refused;
  }

  void refuse(Refusal refusal) {
    refused = true;
    Metadata trailers = new Metadata();
    refusal
        .grpcHeaders()
        .forEach(
            (name, value) -> {
              if (!WRITTEN_BY_GRPC.contains(name) && isTextKey(name)) {
                trailers.put(key(name), value);
              }
            });
    end(Status.fromCodeValue(refusal.grpcStatus()).withDescription(refusal.detail()), trailers);
  }

  void chargeReceived(I message) {
    if (permit.charges().isMetered()) {
      long bytes = sizeOf(message, getMethodDescriptor().getRequestMarshaller());
      pacedBy(() -> permit.chargeRequestBytes(bytes));
    }
  }

  @Override
  public void sendHeaders(Metadata headers) {
    takeCosts(headers);
    permit.headers().forEach((name, value) -> headers.put(key(name), value));
    super.sendHeaders(headers);
  }

  @Override
  public void sendMessage(O message) {
    if (permit.charges().isMetered()) {
      long bytes = sizeOf(message, getMethodDescriptor().getResponseMarshaller());
      try {
        pacedBy(() -> permit.chargeResponseBytes(bytes));
      } catch (RefusedException stop) {
        // Here, since the sender may be a thread that nobody else can catch for.
        refuse(stop.refusal());
        throw stop;
      }
    }
    super.sendMessage(message);
  }

  /** A call that a charge has stopped gets the refusal, whatever its service made of that. */
  @Override
  public void close(Status status, Metadata trailers) {
    takeCosts(trailers);
    Refusal stop =
        permit.stop() != null ? permit.stop() : RefusedException.behind(status.getCause());
    if (stop != null) {
      refuse(stop);
    } else {
      end(status, trailers);
    }
  }

  private void end(Status status, Metadata trailers) {
    if (!closed.getAndSet(true)) {
      permit.end(
          refused ? Ending.FAILED : Ending.SERVED,
          ticket -> ticket.respondedWithGrpcStatus(status.getCode().value()));
      super.close(status, trailers);
    }
  }

  private void takeCosts(Metadata fields) {
    Iterable<String> costs = fields.removeAll(COST);
    if (costs != null) {
      costs.forEach(permit::chargeAfterwards);
    }
  }

  private static <T> long sizeOf(T message, Marshaller<T> marshaller) {
    try {
      if (message instanceof InputStream itself) {
        return FRAME_BYTES + peekLength(itself);
      }
      try (InputStream bytes = marshaller.stream(message)) {
        return FRAME_BYTES + length(bytes);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Protocol Buffers knows a message's length without writing it. */
  private static long length(InputStream bytes) throws IOException {
    return bytes instanceof KnownLength
        ? bytes.available()
        : bytes.transferTo(OutputStream.nullOutputStream());
  }

  /** A message that is itself a stream, as in a proxy, must be left as it is. */
  private static long peekLength(InputStream message) throws IOException {
    if (message instanceof KnownLength || !message.markSupported()) {
      return message.available();
    }
    message.mark(Integer.MAX_VALUE);
    long length = length(message);
    message.reset();
    return length;
  }

  private static void pacedBy(Charge charge) {
    try {
      charge.make();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Status.CANCELLED.withCause(e).asRuntimeException();
    }
  }

  private interface Charge {
    void make() throws InterruptedException;
  }
}
