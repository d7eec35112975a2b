package dev.penstock.operator.policies;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.penstock.operator.policies.ResolvedPolicy.Version;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.read.PolicyReader;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Decides which version of each policy goes into a namespace's ConfigMap. Pure. */
public final class PolicyResolver {
  /** A ConfigMap's 1 MiB, less space for the operator's address and authorities. */
  static final int MAX_BYTES = (1 << 20) - (8 << 10);

  /** Covers the punctuation and field names around one mention of a policy or a pool. */
  private static final int OVERHEAD = 64;

  private static final int MAX_PROBLEMS = 10;

  private PolicyResolver() {}

  /**
   * The result for each resource, by name. A version in force never loses its place to another.
   *
   * @param previous this leader's last results, which are trusted over the ConfigMap
   * @param published the ConfigMap's entries, which hold the last good versions of earlier leaders
   */
  public static Map<String, ResolvedPolicy> resolve(
      List<ThrottlePolicy> resources,
      Map<String, ResolvedPolicy> previous,
      Map<String, String> published) {
    var resolvedByName = new HashMap<String, ResolvedPolicy>();
    for (ThrottlePolicy resource : resources) {
      String name = resource.getMetadata().getName();
      resolvedByName.put(name, read(resource, previous.get(name), published.get(name)));
    }
    long used =
        resolvedByName.values().stream().mapToLong(resolved -> bytes(resolved.inForce())).sum();
    // Those that free space go first, and then those that need least.
    var changes =
        resolvedByName.entrySet().stream()
            .filter(entry -> entry.getValue().isTooLarge())
            .sorted(
                Comparator.<Map.Entry<String, ResolvedPolicy>>comparingLong(
                        e -> growth(e.getValue()))
                    .thenComparing(Map.Entry::getKey))
            .toList();
    for (var change : changes) {
      ResolvedPolicy resolved = change.getValue();
      if (growth(resolved) <= 0 || used + growth(resolved) <= MAX_BYTES) {
        used += growth(resolved);
        change.setValue(
            new ResolvedPolicy(
                resolved.uid(),
                resolved.generation(),
                resolved.latest(),
                "",
                resolved.latest(),
                false));
      }
    }
    return resolvedByName;
  }

  /** The result if the latest generation does not fit. */
  private static ResolvedPolicy read(
      ThrottlePolicy resource, @Nullable ResolvedPolicy previous, @Nullable String published) {
    ObjectMeta metadata = resource.getMetadata();
    if (previous != null && previous.isAbout(metadata)) {
      return previous;
    }
    String uid = metadata.getUid();
    Version lastGood =
        previous != null && previous.uid().equals(uid)
            ? previous.inForce()
            : recover(published, metadata);
    boolean lost = lastGood == null && (mentions(published, uid) || wasInForce(resource));
    String json = entry(resource);
    Reading reading = PolicyReader.read(metadata.getName(), json).get(0);
    if (reading instanceof Reading.Valid valid) {
      return new ResolvedPolicy(
          uid, metadata.getGeneration(), version(json, valid), "", lastGood, lost);
    }
    String problems = summary(((Reading.Invalid) reading).problems());
    return new ResolvedPolicy(uid, metadata.getGeneration(), null, problems, lastGood, lost);
  }

  /** A policy that was deleted and made again does not inherit the old one's entry. */
  private static @Nullable Version recover(@Nullable String entry, ObjectMeta metadata) {
    if (entry == null || !mentions(entry, metadata.getUid())) {
      return null;
    }
    List<Reading> readings = PolicyReader.read(metadata.getName(), entry);
    return readings.size() == 1
            && readings.get(0) instanceof Reading.Valid valid
            && valid.policy().name().equals(metadata.getName())
        ? version(entry, valid)
        : null;
  }

  private static boolean mentions(@Nullable String entry, String uid) {
    return entry != null && entry.contains("\"uid\":\"" + uid + '"');
  }

  private static boolean wasInForce(ThrottlePolicy resource) {
    return resource.getStatus() != null && resource.getStatus().generationInForce() != null;
  }

  /** Only what the user set, so that an older enforcer meets no field that it does not know. */
  private static String entry(ThrottlePolicy resource) {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("apiVersion", resource.getApiVersion()).put("kind", resource.getKind());
    json.putObject("metadata")
        .put("name", resource.getMetadata().getName())
        .put("uid", resource.getMetadata().getUid())
        .put("generation", resource.getMetadata().getGeneration());
    if (resource.getSpec() != null) {
      json.set("spec", resource.getSpec());
    }
    return json.toString();
  }

  /** Space is reserved for every pool to be listed as paused, so that pausing can never fail. */
  private static Version version(String json, Reading.Valid valid) {
    Policy policy = valid.policy();
    int mention = policy.name().length() + OVERHEAD;
    int pools =
        policy.limits().stream()
            .filter(limit -> limit.rule() instanceof PoolSpec)
            .mapToInt(limit -> mention + limit.name().length())
            .sum();
    int bytes = json.getBytes(UTF_8).length + 2 * mention + pools;
    return new Version(json, NamespaceConfig.digestOf(json), bytes, policy, valid.warnings());
  }

  /** The first few problems, on one line. */
  public static String summary(List<Problem> problems) {
    String first =
        problems.stream()
            .limit(MAX_PROBLEMS)
            .map(Problem::message)
            .collect(Collectors.joining("; "));
    int more = problems.size() - MAX_PROBLEMS;
    return more > 0 ? first + "; and " + more + " more" : first;
  }

  private static long growth(ResolvedPolicy resolved) {
    return bytes(resolved.latest()) - bytes(resolved.inForce());
  }

  private static long bytes(@Nullable Version version) {
    return version == null ? 0 : version.bytes();
  }
}
