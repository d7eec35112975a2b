package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.Ticket.Ending;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.KnownLength;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/** Charges a gRPC call's messages, and ends its permit when the service closes it. */
final class MeteredCall<I, O> extends SimpleForwardingServerCall<I, O> {
  /** Each message has a flag and a length before it, which a proxy counts too. */
  private static final int FRAME_BYTES = 5;

  private static final Metadata.Key<String> COST = key(Permit.COST_HEADER);
  private static final Set<String> WRITTEN_BY_GRPC =
      Set.of("content-type", "grpc-status", "grpc-message");

  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile boolean refused;
  private volatile Permit permit = Permit.FREE;

  MeteredCall(ServerCall<I, O> call) {
    super(call);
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
              if (!WRITTEN_BY_GRPC.contains(name)) {
                trailers.put(key(name), value);
              }
            });
    end(Status.fromCodeValue(refusal.grpcStatus()).withDescription(refusal.detail()), trailers);
  }

  void chargeReceived(I message) {
    if (permit.bill() != null) {
      long bytes = sizeOf(getMethodDescriptor().getRequestMarshaller().stream(message));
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
    if (permit.bill() != null) {
      long bytes = sizeOf(getMethodDescriptor().streamResponse(message));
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
      permit.end(status.isOk() ? Ending.SERVED : Ending.FAILED);
      super.close(status, trailers);
    }
  }

  private void takeCosts(Metadata fields) {
    Iterable<String> costs = fields.removeAll(COST);
    if (costs != null) {
      costs.forEach(permit::chargeAfterwards);
    }
  }

  /** Protocol Buffers knows a message's length without writing it. */
  private static long sizeOf(InputStream message) {
    try (message) {
      return FRAME_BYTES
          + (message instanceof KnownLength
              ? message.available()
              : message.transferTo(OutputStream.nullOutputStream()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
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
