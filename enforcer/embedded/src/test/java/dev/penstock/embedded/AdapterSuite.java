package dev.penstock.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.report.Report;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The suite for an application that has the library, and a registry of its own. */
abstract class AdapterSuite extends BehaviourSuite {
  final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  Penstock penstock;

  abstract void serve() throws Exception;

  abstract void stopServing() throws Exception;

  @Override
  void start(Path policy) throws Exception {
    penstock = Penstock.builder(policy).clock(clock).start();
    serve();
  }

  @Override
  @AfterEach
  void stop() throws Exception {
    penstock.close();
    stopServing();
  }

  @Test
  void closingLetsAPacedStreamGo() throws Exception {
    limit("budget: {scope: Pod, whenSpent: Pace, perKey: {limit: 100K, per: 1s, burst: 10K}}");
    var paced = send("acme", "stream 500000", 0);
    eventually(() -> assertThat(report().policies().get(0).limits().get(0).delayed()).isOne());

    penstock.close();

    assertThat(paced.get(30, TimeUnit.SECONDS).bytes()).isEqualTo(500_000);
  }

  @Override
  Report report() {
    return penstock.report();
  }

  @Override
  String metrics() {
    return registry.scrape();
  }
}
