package dev.penstock.operator.status;

import dev.penstock.operator.kube.ApiErrors;
import dev.penstock.operator.kube.ApiWriter;
import dev.penstock.operator.kube.ManagedObjects;
import dev.penstock.operator.kube.OperatorMetrics;
import dev.penstock.operator.kube.PagedList;
import dev.penstock.operator.kube.WatchScope;
import dev.penstock.operator.memory.HeapEstimate;
import dev.penstock.operator.memory.NamespaceBudget;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.operator.resources.ThrottleViolation;
import dev.penstock.operator.resources.ThrottleViolation.Spec;
import dev.penstock.policy.KeyHash;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps ThrottleViolation objects in line with a policy's rankings.
 *
 * <p>An object stands for a rank and not for a key. kubectl lists by name, so that puts the worst
 * key first; and however many keys come and go, no more objects are made. They are read only when a
 * leader starts, and the garbage collector removes them with their policy.
 */
public final class ViolationWriter {
  private static final int MAX_LABEL_LENGTH = 63;
  private static final int BYTES_PER_ROW = 400;

  private final WatchScope scope;
  private final KubernetesClient client;
  private final ApiWriter writer;

  private final NamespaceBudget budget;

  private record Owner(String namespace, String uid) {}

  /** Each policy's objects, by name. */
  private final Map<Owner, Map<String, Spec>> inherited = new ConcurrentHashMap<>();

  public ViolationWriter(
      KubernetesClient client, WatchScope scope, ApiWriter writer, NamespaceBudget budget) {
    this.scope = scope;
    this.client = client;
    this.writer = writer;
    this.budget = budget;
    budget.onSuspend(
        namespace -> inherited.keySet().removeIf(owner -> owner.namespace().equals(namespace)));
  }

  /** Reads what earlier leaders left in a namespace, or in {@link WatchScope#ALL}. */
  public void load(String namespace) {
    PagedList.read(scope.sourceOf(ThrottleViolation.class, namespace), this::inherit);
  }

  /** What {@link #load} would charge for a namespace, at most. */
  public long measure(String namespace) {
    var bytes = new LongAdder();
    PagedList.read(
        scope.sourceOf(ThrottleViolation.class, namespace),
        violation -> bytes.add(bytesOf(violation.getSpec())));
    return bytes.sum();
  }

  private void inherit(ThrottleViolation violation) {
    ObjectMeta metadata = violation.getMetadata();
    if (metadata.getOwnerReferences().isEmpty()
        || violation.getSpec() == null
        || budget.isSuspended(metadata.getNamespace())) {
      return;
    }
    var owner =
        new Owner(metadata.getNamespace(), metadata.getOwnerReferences().getFirst().getUid());
    Map<String, Spec> rows = inherited.computeIfAbsent(owner, _ -> new HashMap<>());
    // This operator never makes more.
    if (rows.size() < PolicyTotals.MAX_VIOLATIONS) {
      rows.put(metadata.getName(), violation.getSpec());
      long bytes = rows.values().stream().mapToLong(ViolationWriter::bytesOf).sum();
      budget.charge(owner.namespace(), owner, HeapEstimate.ofText(owner.uid()) + bytes);
    }
  }

  private static long bytesOf(@Nullable Spec row) {
    return row == null
        ? 0
        : BYTES_PER_ROW
            + Stream.of(
                    row.policy(),
                    row.limit(),
                    row.revision(),
                    row.mode(),
                    row.key(),
                    row.firstSeen(),
                    row.lastSeen())
                .mapToLong(HeapEstimate::ofText)
                .sum();
  }

  Map<String, Spec> takeInherited(ThrottlePolicy policy) {
    var owner = new Owner(policy.getMetadata().getNamespace(), policy.getMetadata().getUid());
    budget.charge(owner.namespace(), owner, 0);
    return Objects.requireNonNullElse(inherited.remove(owner), Map.of());
  }

  static Map<String, Spec> byName(String policyUid, List<Spec> rows) {
    var named = new TreeMap<String, Spec>();
    for (Spec row : rows) {
      // The digest keeps a-b/c apart from a/b-c, and a policy from an earlier one of its name.
      String digest =
          KeyHash.of(policyUid + "/" + row.limit()).substring(KeyHash.PREFIX.length()).substring(8);
      named.put(
          "%s-%s-%s-%02d".formatted(labelOf(row.policy()), row.limit(), digest, row.rank()), row);
    }
    return named;
  }

  /** Creates, updates or deletes one object, so that it shows what is current. */
  void write(ThrottlePolicy policy, PolicyState state, String name, Instant now) {
    String namespace = policy.getMetadata().getNamespace();
    Map<String, Spec> stored = state.storedViolations;
    synchronized (stored) {
      Spec row = state.wantedViolations(now).get(name);
      boolean exists = stored.containsKey(name);
      if (row == null && exists) {
        var target =
            client.resources(ThrottleViolation.class).inNamespace(namespace).withName(name);
        writer.write(OperatorMetrics.Write.VIOLATION, namespace, target::delete);
        stored.remove(name);
      } else if (row != null
          && !row.equals(stored.get(name))
          && (exists || stored.size() < PolicyTotals.MAX_VIOLATIONS)) {
        put(object(policy, name, row), exists);
        stored.put(name, row);
      }
    }
  }

  /** Deletions come first, so that there are never more objects than allowed. */
  static List<String> changedNames(Map<String, Spec> stored, Map<String, Spec> wanted) {
    return Stream.concat(
            stored.keySet().stream().filter(name -> !wanted.containsKey(name)),
            wanted.keySet().stream()
                .filter(name -> !Objects.equals(wanted.get(name), stored.get(name))))
        .toList();
  }

  /** A user may have deleted the object, and a write that seemed to fail may have made it. */
  private void put(ThrottleViolation violation, boolean shouldExist) {
    Resource<ThrottleViolation> resource = client.resource(violation);
    String json = client.getKubernetesSerialization().asJson(violation);
    String namespace = violation.getMetadata().getNamespace();
    var kind = OperatorMetrics.Write.VIOLATION;
    Supplier<ThrottleViolation> patch =
        () -> resource.patch(PatchContext.of(PatchType.JSON_MERGE), json);
    if (shouldExist
        && writer.writeUnless(ApiErrors.NOT_FOUND, kind, namespace, patch).isPresent()) {
      return;
    }
    if (writer.writeUnless(ApiErrors.CONFLICT, kind, namespace, resource::create).isEmpty()) {
      writer.write(kind, namespace, patch);
    }
  }

  private static ThrottleViolation object(ThrottlePolicy policy, String name, Spec row) {
    ObjectMeta metadata = ManagedObjects.metadata(policy.getMetadata().getNamespace(), name);
    metadata.getLabels().put("penstock.dev/policy", labelOf(row.policy()));
    metadata.getLabels().put("penstock.dev/limit", row.limit());
    metadata.getLabels().put("penstock.dev/mode", row.mode());
    var violation = new ThrottleViolation();
    violation.setMetadata(metadata);
    violation.addOwnerReference(policy);
    violation.setSpec(row);
    return violation;
  }

  /** A policy's name may be longer than a label's value. */
  private static String labelOf(String policy) {
    String start = policy.substring(0, Math.min(policy.length(), MAX_LABEL_LENGTH));
    return start.replaceAll("[.-]+$", "");
  }
}
