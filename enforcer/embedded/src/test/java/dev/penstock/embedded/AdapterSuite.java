package dev.penstock.embedded;

import dev.penstock.report.Report;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;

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

  @Override
  Report report() {
    return penstock.report();
  }

  @Override
  String metrics() {
    return registry.scrape();
  }
}
