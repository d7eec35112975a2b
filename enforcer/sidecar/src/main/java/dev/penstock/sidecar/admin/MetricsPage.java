package dev.penstock.sidecar.admin;

import dev.penstock.policy.LimitId;
import dev.penstock.runtime.Enforcer;
import dev.penstock.sidecar.proxy.context.ProxyContext;
import io.vertx.core.buffer.Buffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The text of {@code /metrics}. Micrometer is slow to load, so that waits until the first scrape,
 * or until there is a wait to record. It runs on the control thread, where it delays no request.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class MetricsPage implements Enforcer.Listener {
  static final String TYPE = "text/plain; version=0.0.4; charset=utf-8";

  private final Enforcer enforcer;
  private final Supplier<SidecarMeters> loader;
  private volatile @Nullable SidecarMeters meters;
  private CompletableFuture<Buffer> latest = CompletableFuture.completedFuture(Buffer.buffer());

  public MetricsPage(Enforcer enforcer, ProxyContext proxy, ProxyEvents events) {
    this.enforcer = enforcer;
    this.loader = () -> new SidecarMeters(enforcer, proxy, events);
  }

  /** Scrapes that overlap share one page, so that a flood of them cannot delay a policy change. */
  synchronized CompletableFuture<Buffer> render() {
    if (latest.isDone()) {
      latest = CompletableFuture.supplyAsync(() -> loaded().scrape(), enforcer.controlThread());
    }
    return latest;
  }

  @Override
  public void changed() {
    SidecarMeters loaded = meters;
    if (loaded != null) {
      loaded.limits.changed();
    }
  }

  @Override
  public void waited(LimitId limit, long nanos) {
    SidecarMeters loaded = meters;
    if (loaded != null) {
      loaded.limits.waited(limit, nanos);
    } else {
      enforcer.controlThread().execute(() -> loaded().limits.waited(limit, nanos));
    }
  }

  private SidecarMeters loaded() {
    if (meters == null) {
      meters = loader.get();
    }
    return meters;
  }
}
