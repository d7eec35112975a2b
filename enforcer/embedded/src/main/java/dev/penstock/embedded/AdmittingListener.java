package dev.penstock.embedded;

import dev.penstock.engine.Refusal;
import dev.penstock.engine.Ticket.Ending;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Starts a call's service once the call is admitted, and passes its events on. No message comes
 * before the service asks for one, so the few events that come earlier are simply kept.
 */
final class AdmittingListener<I, O> extends ServerCall.Listener<I> {
  private final MeteredCall<I, O> call;
  private final Metadata headers;
  private final ServerCallHandler<I, O> next;
  private final CompletableFuture<Void> cancelled = new CompletableFuture<>();

  // Guarded by this: gRPC sends events one at a time, but the verdict comes on another thread.
  private final List<Consumer<ServerCall.Listener<I>>> early = new ArrayList<>();
  private Context context = Context.current();
  private ServerCall.@Nullable Listener<I> service;

  AdmittingListener(ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
    this.call = new MeteredCall<>(call);
    this.headers = headers;
    this.next = next;
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  void startAfter(CompletableFuture<Permit> admission) {
    if (admission.isDone() && !admission.isCompletedExceptionally()) {
      // What the service throws then reaches gRPC, as it would without this interceptor.
      start(admission.join());
      return;
    }
    cancelled.thenRun(() -> admission.cancel(false));
    admission
        .thenAccept(this::start)
        .whenComplete(
            (started, failure) -> {
              Refusal refusal = RefusedException.behind(failure);
              if (refusal != null) {
                call.refuse(refusal);
              } else if (failure != null && !admission.isCancelled()) {
                call.close(Status.UNKNOWN.withCause(failure), new Metadata());
              }
            });
  }

  private synchronized void start(Permit permit) {
    if (cancelled.isDone()) {
      permit.end(Ending.NEVER_SERVED);
      return;
    }
    call.admitted(permit);
    context = context.withValue(PenstockInterceptor.PERMIT, permit);
    run(() -> service = next.startCall(call, headers));
    if (service != null) {
      early.forEach(this::pass);
    }
  }

  @Override
  public void onMessage(I message) {
    pass(
        listener -> {
          call.chargeReceived(message);
          listener.onMessage(message);
        });
  }

  @Override
  public void onHalfClose() {
    // A service that never got its message would close the call with an error of its own.
    pass(
        listener -> {
          if (!call.wasRefused()) {
            listener.onHalfClose();
          }
        });
  }

  @Override
  public void onReady() {
    pass(ServerCall.Listener::onReady);
  }

  @Override
  public void onComplete() {
    // To the service, a call that a refusal or an outer interceptor closed has been cancelled.
    if (call.wasClosedByService()) {
      pass(ServerCall.Listener::onComplete);
    } else {
      onCancel();
    }
  }

  @Override
  public synchronized void onCancel() {
    try {
      cancelled.complete(null);
      pass(ServerCall.Listener::onCancel);
    } finally {
      call.permit().fail();
    }
  }

  private synchronized void pass(Consumer<ServerCall.Listener<I>> event) {
    ServerCall.Listener<I> listener = service;
    if (listener == null) {
      early.add(event);
    } else {
      run(() -> event.accept(listener));
    }
  }

  private void run(Runnable ofTheService) {
    try {
      context.run(ofTheService);
    } catch (RuntimeException | Error failure) {
      Refusal stop = RefusedException.behind(failure);
      call.permit().fail();
      if (stop == null) {
        throw failure;
      }
      call.refuse(stop);
    }
  }
}
