package dev.penstock.operator.policies;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.penstock.operator.memory.HeapEstimate;
import dev.penstock.operator.memory.LargeInputs;
import dev.penstock.operator.policies.ResolvedPolicy.Version;
import dev.penstock.operator.resources.ThrottlePolicy;
import dev.penstock.policy.Policy;
import dev.penstock.policy.PoolSpec;
import dev.penstock.policy.read.Problem;
import dev.penstock.policy.read.Reading;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

/** Decides which version of each policy goes into a namespace's ConfigMap. Pure. */
public final class PolicyResolver {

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
      resolvedByName.put(name, waiting(resource, previous.get(name), published.get(name)));
    }
    long used =
        resolvedByName.values().stream().mapToLong(resolved -> bytes(resolved.inForce())).sum();
    // Those that free space go first, and then those that need least.
    Function<ThrottlePolicy, ResolvedPolicy> resultOf =
        resource -> requireNonNull(resolvedByName.get(resource.getMetadata().getName()));
    List<ThrottlePolicy> changes =
        resources.stream()
            .filter(resource -> resultOf.apply(resource).isTooLarge())
            .sorted(
                Comparator.comparing(resultOf.andThen(PolicyResolver::growth))
                    .thenComparing(resource -> resource.getMetadata().getName()))
            .toList();
    for (ThrottlePolicy resource : changes) {
      ResolvedPolicy before = resultOf.apply(resource);
      long space =
          Math.max(0, ThrottlePolicy.MAX_BYTES_PER_NAMESPACE - used) + bytes(before.inForce());
      if (before.bytesWaiting() <= space) {
        ResolvedPolicy after = read(resource, before, space);
        used += bytes(after.inForce()) - bytes(before.inForce());
        resolvedByName.put(resource.getMetadata().getName(), after);
      }
    }
    return resolvedByName;
  }

  /** The result until the latest generation fits. It is not parsed before then. */
  private static ResolvedPolicy waiting(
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
    int bytes = bytesWithoutPools(metadata.getName(), entry(resource));
    return new ResolvedPolicy(uid, metadata.getGeneration(), bytes, "", lastGood, lost);
  }

  private static ResolvedPolicy read(ThrottlePolicy resource, ResolvedPolicy waiting, long space) {
    String uid = waiting.uid();
    long generation = waiting.generation();
    String json = entry(resource);
    Version latest = waiting.inForce();
    if (latest == null || !latest.json().equals(json)) {
      switch (parse(resource.getMetadata().getName(), json).getFirst()) {
        case Reading.Valid valid -> latest = version(json, valid);
        case Reading.Invalid invalid -> {
          String problems = summary(invalid.problems());
          return new ResolvedPolicy(
              uid, generation, 0, problems, waiting.inForce(), waiting.lost());
        }
      }
    }
    return latest.bytes() <= space
        ? new ResolvedPolicy(uid, generation, 0, "", latest, false)
        : waiting.waitingFor(latest.bytes());
  }

  private static List<Reading> parse(String name, String json) {
    return LargeInputs.parse(json.length(), () -> LargeInputs.readPolicy(name, json));
  }

  /** A policy that was deleted and made again does not inherit the old one's entry. */
  private static @Nullable Version recover(@Nullable String entry, ObjectMeta metadata) {
    if (entry == null || !mentions(entry, metadata.getUid())) {
      return null;
    }
    List<Reading> readings = parse(metadata.getName(), entry);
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
      json.putRawValue("spec", new RawValue(resource.specJson()));
    }
    return json.toString();
  }

  /** Space is reserved for every pool to be listed as paused, so that pausing can never fail. */
  private static Version version(String json, Reading.Valid valid) {
    Policy policy = PolicyOutline.of(valid.policy());
    int mention = policy.name().length() + OVERHEAD;
    int pools =
        policy.limits().stream()
            .filter(limit -> limit.rule() instanceof PoolSpec)
            .mapToInt(limit -> mention + limit.name().length())
            .sum();
    int bytes = bytesWithoutPools(policy.name(), json) + pools;
    long warnings =
        valid.warnings().stream().mapToLong(each -> 2 * HeapEstimate.ofText(each.message())).sum();
    long heapBytes = HeapEstimate.ofText(json) + PolicyOutline.bytesOf(policy) + warnings;
    return new Version(
        json, NamespaceConfig.digestOf(json), bytes, heapBytes, policy, valid.warnings());
  }

  private static int bytesWithoutPools(String name, String json) {
    return json.getBytes(UTF_8).length + 2 * (name.length() + OVERHEAD);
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
    return resolved.bytesWaiting() - bytes(resolved.inForce());
  }

  private static long bytes(@Nullable Version version) {
    return version == null ? 0 : version.bytes();
  }
}
