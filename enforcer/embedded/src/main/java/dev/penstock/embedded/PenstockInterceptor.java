package dev.penstock.embedded;

import dev.penstock.policy.address.IpAddress;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/**
 * Puts a grpc-java server's calls through the limits. A call's path is {@code
 * /package.Service/Method}. A call that waits holds no thread.
 */
public final class PenstockInterceptor implements ServerInterceptor {
  static final Context.Key<Permit> PERMIT = Context.key("penstock-permit");

  private final Penstock penstock;

  public PenstockInterceptor(Penstock penstock) {
    this.penstock = penstock;
  }

  /** Also binds the limits' meters to the registry. */
  public PenstockInterceptor(Penstock penstock, MeterRegistry registry) {
    this(penstock);
    penstock.bindTo(registry);
  }

  /** The permit to charge, of the call in the current gRPC context. It is closed with the call. */
  public static Permit permit() {
    Permit permit = PERMIT.get();
    if (permit == null) {
      throw new IllegalStateException("this call has not passed a PenstockInterceptor");
    }
    return permit;
  }

  @Override
  public <I, O> ServerCall.Listener<I> interceptCall(
      ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
    var listener = new AdmittingListener<>(call, headers, next);
    listener.startAfter(penstock.admitAsync(new Incoming(call, headers)));
    return listener;
  }

  private record Incoming(ServerCall<?, ?> call, Metadata headers) implements FrameworkRequest {
    @Override
    public String method() {
      return "POST";
    }

    @Override
    public String target() {
      return "/" + call.getMethodDescriptor().getFullMethodName();
    }

    @Override
    public @Nullable String host() {
      return call.getAuthority();
    }

    @Override
    public @Nullable IpAddress peer() {
      return call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR)
              instanceof InetSocketAddress peer
          ? IpAddress.of(peer.getAddress())
          : null;
    }

    @Override
    public List<String> rawValues(String lowerCaseName) {
      Iterable<String> values =
          MeteredCall.isTextKey(lowerCaseName)
              ? headers.getAll(MeteredCall.key(lowerCaseName))
              : null;
      return values == null
          ? List.of()
          : StreamSupport.stream(values.spliterator(), false).toList();
    }
  }
}
