package dev.penstock.operator.kube;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.okhttp.OkHttpClientFactory;
import java.time.Duration;
import okhttp3.OkHttpClient;

/**
 * Makes the client of the API server, on which no call or watch can wait for ever.
 *
 * <p>It uses OkHttp. The JDK's client can miss that a connection has been cut, as when an API
 * server is killed: a watch then looks healthy and brings nothing, and a call never returns,
 * because its timeout ends with the headers. Nor does it ping, to notice a machine that has
 * vanished.
 */
public final class ApiClientFactory {
  private static final Duration BETWEEN_PINGS = Duration.ofSeconds(10);

  /** For the handshake of a watch, which Fabric8 starts with no timeout. */
  private static final Duration LONGEST_READ = Duration.ofSeconds(30);

  private static final Duration LONGEST_PAGE = Duration.ofMinutes(1);

  private ApiClientFactory() {}

  public static KubernetesClient of(Config config) {
    return of(config, BETWEEN_PINGS);
  }

  /** The same client with a longer timeout. A page of large objects may take several attempts. */
  public static KubernetesClient forLists(KubernetesClient client) {
    var slow =
        new RequestConfigBuilder(client.getConfiguration().getRequestConfig())
            .withRequestTimeout((int) LONGEST_PAGE.toMillis());
    return client.newClient(slow.build()).adapt(KubernetesClient.class);
  }

  static KubernetesClient of(Config config, Duration betweenPings) {
    // Every caller retries in its own way, and none should hold a thread while it waits.
    config.setRequestRetryBackoffLimit(1);
    config.setWebsocketPingInterval(betweenPings.toMillis());
    config.setUserAgent("penstock-operator");
    var http =
        new OkHttpClientFactory() {
          @Override
          protected void additionalConfig(OkHttpClient.Builder builder) {
            // The ledger counts on a write being sent only once.
            builder.retryOnConnectionFailure(false).readTimeout(LONGEST_READ);
            builder.addInterceptor(new PageSizeLimiter());
          }
        };
    return new KubernetesClientBuilder()
        .withConfig(config)
        .withHttpClientFactory(http)
        .withKubernetesSerialization(new TrimmingSerialization())
        .build();
  }
}
