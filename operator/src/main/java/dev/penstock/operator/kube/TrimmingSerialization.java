package dev.penstock.operator.kube;

import dev.penstock.operator.memory.LargeInputs;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import tools.jackson.core.type.TypeReference;

/**
 * Reads every response and watch event through the {@link JsonTrimmer}, large ones one at a time.
 */
final class TrimmingSerialization extends KubernetesSerialization {
  private final Object largeResponses = new Object();

  @Override
  public <T> T unmarshal(InputStream in, TypeReference<T> type) {
    try {
      if (in.available() <= LargeInputs.LARGER_THAN) {
        return read(in, type);
      }
      // Not on the worker for large inputs, where a watch would wait behind webhooks.
      synchronized (largeResponses) {
        return read(in, type);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private <T> T read(InputStream in, TypeReference<T> type) throws IOException {
    return super.unmarshal(new ByteArrayInputStream(JsonTrimmer.trim(in.readAllBytes())), type);
  }
}
