package dev.penstock.operator.admission;

import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The sidecar's requests and limits: the installation's, unless the pod's annotations differ. */
record SidecarResources(
    String cpuRequest, String cpuLimit, String memoryRequest, String memoryLimit) {
  private static final Pattern QUANTITY =
      Pattern.compile("([0-9]{1,15}(\\.[0-9]{1,9})?|\\.[0-9]{1,9})([mkMGT]|[KMGT]i)?");

  /**
   * With less the JVM is killed as it warms up, again and again. It also catches 256m for 256Mi.
   */
  private static final String LEAST_MEMORY_LIMIT = "128Mi";

  ObjectNode forPod(PodDraft pod) {
    ObjectNode resources = JsonNodeFactory.instance.objectNode();
    put(resources, pod, "cpu", cpuRequest, cpuLimit);
    put(resources, pod, "memory", memoryRequest, memoryLimit);
    requireEnoughMemory(
        PodAnnotations.PREFIX + "memory-limit", resources.at("/limits/memory").asString(""));
    return resources;
  }

  void checkAsFlags() {
    requireQuantity("--enforcer-cpu-request", cpuRequest);
    requireQuantity("--enforcer-cpu-limit", cpuLimit);
    requireQuantity("--enforcer-memory-request", memoryRequest);
    requireQuantity("--enforcer-memory-limit", memoryLimit);
    requireEnoughMemory("--enforcer-memory-limit", memoryLimit);
  }

  /**
   * Raises the pod-level resources, if there are any. The API server refuses containers whose
   * requests add up to more than the pod's, and under one limit the JVM would take the
   * application's memory.
   */
  static void raisePodResources(ObjectNode sidecar, PodDraft pod) {
    for (String kind : List.of("requests", "limits")) {
      if (pod.spec().path("resources").path(kind) instanceof ObjectNode ofPod) {
        for (var own : sidecar.path("resources").path(kind).properties()) {
          String name = own.getKey();
          if (ofPod.hasNonNull(name)) {
            BigDecimal sum =
                amount(ofPod.get(name).asString("")).add(amount(own.getValue().asString("")));
            ofPod.put(name, format(sum, name.equals("cpu") ? "m" : "Mi"));
          }
        }
      }
    }
  }

  /** In that unit, if it is a whole number of them. */
  private static String format(BigDecimal amount, String unit) {
    BigDecimal[] units = amount.divideAndRemainder(amount("1" + unit));
    return units[1].signum() == 0 ? units[0].toBigInteger() + unit : amount.toPlainString();
  }

  /** Where the pod sets only one of the two, the other gives way to it. */
  private static void put(
      ObjectNode resources, PodDraft pod, String name, String usualRequest, String usualLimit) {
    Optional<String> ownRequest = quantity(pod, PodAnnotations.PREFIX + name + "-request");
    Optional<String> ownLimit = quantity(pod, PodAnnotations.PREFIX + name + "-limit");
    String request = ownRequest.orElse(usualRequest);
    String limit = ownLimit.orElse(usualLimit);
    if (exceeds(request, limit)) {
      if (ownRequest.isPresent() && ownLimit.isPresent()) {
        throw new AdmissionDenied(
            "%s%s-request (%s) is more than its limit (%s)",
            PodAnnotations.PREFIX, name, request, limit);
      }
      limit = ownRequest.orElse(limit);
      request = limit;
    }
    resources.withObjectProperty("requests").put(name, request);
    resources.withObjectProperty("limits").put(name, limit);
  }

  private static Optional<String> quantity(PodDraft pod, String annotation) {
    Optional<String> value = pod.annotation(annotation);
    value.ifPresent(text -> requireQuantity(annotation, text));
    return value;
  }

  private static void requireQuantity(String source, String text) {
    if (!QUANTITY.matcher(text).matches()) {
      throw new AdmissionDenied(
          "%s is \"%s\"; write a quantity such as 500m or 256Mi", source, text);
    }
  }

  private static void requireEnoughMemory(String source, String limit) {
    if (exceeds(LEAST_MEMORY_LIMIT, limit)) {
      throw new AdmissionDenied(
          "a memory limit of %s is too little for the enforcer; set %s to %s or more",
          limit, source, LEAST_MEMORY_LIMIT);
    }
  }

  private static boolean exceeds(String one, String other) {
    return amount(one).compareTo(amount(other)) > 0;
  }

  private static BigDecimal amount(String quantity) {
    return new Quantity(quantity).getNumericalAmount();
  }
}
