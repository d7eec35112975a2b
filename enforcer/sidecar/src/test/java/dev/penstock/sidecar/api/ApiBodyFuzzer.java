package dev.penstock.sidecar.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.policy.value.Durations;
import io.vertx.core.buffer.Buffer;
import java.time.Duration;

/** A body of {@code POST /v1/requests} is refused with a short cause, or is a whole request. */
public final class ApiBodyFuzzer {
  private ApiBodyFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    AdmitRequestBody body;
    try {
      body = AdmitRequestBody.of(JsonBody.parse(Buffer.buffer(input)));
    } catch (IllegalArgumentException e) {
      assertThat(e.getMessage()).hasSizeBetween(1, 2000).doesNotContainPattern("\\p{Cc}");
      return;
    }
    assertThat(body.request().method()).isNotEmpty();
    assertThat(body.request().target()).startsWith("/");
    assertThat(body.timeout()).isPositive().isLessThanOrEqualTo(Duration.ofDays(1));
    assertThat(Durations.parse(Durations.format(body.timeout()))).isEqualTo(body.timeout());
  }
}
