package dev.penstock.operator.policies;

import dev.penstock.operator.kube.Failures;
import dev.penstock.operator.kube.Managed;
import dev.penstock.operator.kube.Meters;
import dev.penstock.operator.kube.Watched;
import dev.penstock.operator.reports.Roster;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.policy.Buckets.Scope;
import dev.penstock.policy.Budget;
import dev.penstock.policy.Limit;
import dev.penstock.policy.Policy;
import dev.penstock.policy.Rate;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Brings a namespace's ConfigMap in line with its policies. It always works from the whole truth
 * and never from an event, so one pass covers edits, deletions, drift and all that was missed.
 */
public final class Publisher {
  /** Follows each namespace's verdicts. */
  public interface Listener {
    /** Called before pods can know, so that their first report finds the operator prepared. */
    void decided(String namespace, List<ThrottlePolicy> resources, Map<String, Verdict> verdicts);

    /** {@code entries} is what the ConfigMap holds now; {@code failure} is why it is behind. */
    void attempted(String namespace, Map<String, String> entries, @Nullable String failure);

    /** The namespace has no policy, enforcer or ConfigMap, and need not be remembered. */
    void unused(String namespace);
  }

  private final KubernetesClient client;
  private final Watched<ConfigMap> configMaps;
  private final Roster roster;
  private final PoolLedger ledger;
  private final Supplier<NamespaceConfig.Operator> operator;
  private final Listener listener;
  private final Meters meters;
  private final Map<String, Map<String, Verdict>> verdictsByNamespace = new ConcurrentHashMap<>();

  public Publisher(
      KubernetesClient client,
      Watched<ConfigMap> configMaps,
      Roster roster,
      PoolLedger ledger,
      Supplier<NamespaceConfig.Operator> operator,
      Listener listener,
      Meters meters) {
    this.client = client;
    this.configMaps = configMaps;
    this.roster = roster;
    this.ledger = ledger;
    this.operator = operator;
    this.listener = listener;
    this.meters = meters;
  }

  /**
   * Must not run twice at once for a namespace.
   *
   * @return whether the namespace uses Penstock at all
   */
  public boolean publish(String namespace, List<ThrottlePolicy> resources) {
    ConfigMap stored = configMaps.get(namespace, NamespaceConfig.CONFIG_MAP);
    NamespaceConfig published = read(stored);
    var verdicts =
        Editor.decide(
            resources, verdictsByNamespace.getOrDefault(namespace, Map.of()), published.policies());
    verdictsByNamespace.compute(namespace, (key, old) -> verdicts.isEmpty() ? null : verdicts);
    listener.decided(namespace, resources, verdicts);

    List<Policy> inForce =
        verdicts.values().stream().map(Verdict::policy).filter(Objects::nonNull).toList();
    boolean inUse = !resources.isEmpty() || roster.hasEnforcers(namespace);
    if (!inUse && stored == null) {
      // Also how a namespace ends, if its ConfigMap is deleted before its policies.
      ledger.setPolicies(namespace, List.of());
      listener.unused(namespace);
      return false;
    }
    boolean poolsKnown = false;
    try {
      ledger.setPolicies(namespace, inForce);
      poolsKnown = true;
    } finally {
      // A ledger that cannot be read holds up no other limit; its pools stay as they were.
      var paused = poolsKnown ? ledger.paused(namespace) : published.pausedPools();
      var pods = readyPods(namespace, inForce);
      var wanted = new NamespaceConfig(entries(verdicts), pods, paused, operator.get());
      write(namespace, stored, published, wanted);
    }
    return inUse;
  }

  private static Map<String, String> entries(Map<String, Verdict> verdicts) {
    var entries = new HashMap<String, String>();
    verdicts.forEach(
        (name, verdict) -> {
          String entry = verdict.entry();
          if (entry != null) {
            entries.put(name, entry);
          }
        });
    return entries;
  }

  private Map<String, Integer> readyPods(String namespace, List<Policy> inForce) {
    var counts = new HashMap<String, Integer>();
    for (Policy policy : inForce) {
      if (policy.limits().stream().anyMatch(Publisher::hasClusterScope)) {
        counts.put(policy.name(), roster.countEnforcers(namespace, policy.selector()));
      }
    }
    return counts;
  }

  private static boolean hasClusterScope(Limit limit) {
    return (limit.rule() instanceof Rate rate && rate.buckets().scope() == Scope.CLUSTER)
        || (limit.rule() instanceof Budget budget && budget.buckets().scope() == Scope.CLUSTER);
  }

  private void write(
      String namespace,
      @Nullable ConfigMap stored,
      NamespaceConfig published,
      NamespaceConfig wanted) {
    Map<String, String> data = wanted.encode();
    try {
      // A conflict means that our copy is behind; catching up causes another pass.
      if ((stored != null && data.equals(stored.getData()))
          || Failures.succeedsUnless(Failures.CONFLICT, () -> store(namespace, stored, data))) {
        listener.attempted(namespace, wanted.policies(), null);
      }
    } catch (RuntimeException e) {
      listener.attempted(namespace, published.policies(), Failures.describe(e));
      throw e;
    }
  }

  private void store(String namespace, @Nullable ConfigMap stored, Map<String, String> data) {
    if (stored == null) {
      var fresh =
          new ConfigMapBuilder()
              .withMetadata(Managed.metadata(namespace, NamespaceConfig.CONFIG_MAP))
              .withData(data);
      client.resource(fresh.build()).create();
    } else {
      var changed = new ConfigMapBuilder().withMetadata(stored.getMetadata()).withData(data);
      client.resource(changed.build()).update();
    }
    meters.wrote(Meters.Write.CONFIGMAP);
  }

  private static NamespaceConfig read(@Nullable ConfigMap stored) {
    try {
      return stored == null ? NamespaceConfig.EMPTY : NamespaceConfig.decode(stored.getData());
    } catch (IllegalArgumentException damaged) {
      return NamespaceConfig.EMPTY;
    }
  }
}
