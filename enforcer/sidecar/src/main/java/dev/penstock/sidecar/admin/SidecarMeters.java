package dev.penstock.sidecar.admin;

import dev.penstock.engine.memory.MemoryBudget;
import dev.penstock.runtime.Enforcer;
import dev.penstock.runtime.metrics.EnforcerMeters;
import dev.penstock.sidecar.api.RequestIds;
import dev.penstock.sidecar.proxy.context.ProxyContext;
import dev.penstock.sidecar.proxy.context.ProxyMemory;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.buffer.Buffer;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;

/** The limits' meters and the sidecar's own, in a Prometheus registry. */
final class SidecarMeters {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  final EnforcerMeters limits;

  SidecarMeters(Enforcer enforcer, ProxyContext proxy, ProxyEvents events) {
    limits = new EnforcerMeters(enforcer, registry);
    for (var fault : events.faults.entrySet()) {
      FunctionCounter.builder("penstock.proxy.faults", fault.getValue(), LongAdder::sum)
          .description("Requests and connections that went wrong through no limit's doing")
          .tag("cause", fault.getKey().name().toLowerCase(Locale.ROOT))
          .register(registry);
    }
    Gauge.builder("penstock.proxy.connections", proxy, ProxyContext::connections)
        .description("Clients' open connections")
        .register(registry);
    Gauge.builder("penstock.proxy.held", proxy.memory, ProxyMemory::heldBytes)
        .description("Memory held for unfinished heads, waiting requests and stalled bodies")
        .baseUnit("bytes")
        .register(registry);
    Gauge.builder("penstock.memory.used", enforcer.memory(), MemoryBudget::claimed)
        .description("Memory taken by connections, requests, keys and ids")
        .baseUnit("bytes")
        .register(registry);
    Gauge.builder("penstock.memory.budget", enforcer.memory(), MemoryBudget::limit)
        .description("The most memory that connections, requests, keys and ids may take")
        .baseUnit("bytes")
        .register(registry);
    FunctionCounter.builder("penstock.request.ids.dropped", events.ids, RequestIds::droppedEarly)
        .description("Ids of ended requests that were forgotten early, for want of memory")
        .register(registry);
  }

  Buffer scrape() {
    return Buffer.buffer(registry.scrape());
  }
}
