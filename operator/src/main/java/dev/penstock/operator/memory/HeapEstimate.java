package dev.penstock.operator.memory;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** Estimates the heap that an object of the Kubernetes API takes, and errs on the high side. */
public final class HeapEstimate {
  private static final ObjectMapper JSON = new ObjectMapper();

  /** A map's entry and its key, or a field and its part of the object around it. */
  private static final int BYTES_PER_VALUE = 64;

  private static final int BYTES_PER_STRING = 40;

  private HeapEstimate() {}

  public static long ofObject(Object object) {
    return ofTree(JSON.valueToTree(object));
  }

  /** The JVM stores Latin-1 text in one byte a character, and any other in two. */
  public static long ofText(@Nullable String text) {
    if (text == null) {
      return 0;
    }
    return BYTES_PER_STRING + text.length() * (text.chars().allMatch(c -> c <= 0xFF) ? 1L : 2L);
  }

  private static long ofTree(JsonNode node) {
    return BYTES_PER_VALUE
        + ofText(node.stringValue(null))
        + node.propertyNames().stream().mapToLong(String::length).sum()
        + node.valueStream().mapToLong(HeapEstimate::ofTree).sum();
  }
}
