package dev.penstock.operator.admission;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServiceBypassesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          selector: {app: shop}, ports: [{port: 80, targetPort: http}]                  |
          selector: {app: shop}, ports: [{port: 80, targetPort: 8080}]                  | Service s (set targetPort 8080 to http)
          selector: {app: shop}, ports: [{port: 9000}]                                  | Service s (set targetPort 9000 to grpc)
          selector: {app: shop}, ports: [{port: 8080, protocol: UDP}]                   |
          selector: {app: shop}, ports: [{port: 9090}]                                  |
          selector: {app: blog}, ports: [{port: 8080}]                                  |
          ports: [{port: 8080}]                                                         |
          selector: {app: shop}, clusterIP: None, ports: [{port: 80, targetPort: http}] | Service s (headless)
          selector: {app: shop}, clusterIP: None                                        | Service s (headless)
          selector: {app: shop}, clusterIP: None, ports: [{port: 9090}]                 |
          """)
  void findsServicesThatReachAPortWhoseNameWasTaken(String spec, String expected)
      throws IOException {
    Pod pod = pod("penstock.dev/taken-ports: 'http=8080,grpc=9000'");

    assertThat(ServiceBypasses.of(pod, List.of(service(spec))).orElse(null)).isEqualTo(expected);
  }

  @Test
  void nothingBypassesARedirect() throws IOException {
    Service headless = service("selector: {app: shop}, clusterIP: None, ports: [{port: 8080}]");

    assertThat(ServiceBypasses.of(pod("penstock.dev/injected: redirect"), List.of(headless)))
        .isEmpty();
  }

  private static Pod pod(String annotation) throws IOException {
    return Reviews.YAML.readValue(
        "metadata: {labels: {app: shop, tier: web}, annotations: {" + annotation + "}}", Pod.class);
  }

  private static Service service(String spec) throws IOException {
    return Reviews.YAML.readValue("{metadata: {name: s}, spec: {" + spec + "}}", Service.class);
  }
}
