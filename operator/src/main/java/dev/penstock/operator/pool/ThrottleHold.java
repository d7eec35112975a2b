package dev.penstock.operator.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.penstock.engine.pool.Hold;
import dev.penstock.engine.pool.HoldId;
import dev.penstock.operator.memory.HeapEstimate;
import dev.penstock.policy.KeyHash;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.value.Amounts;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.annotation.JsonDeserialize;

/** A hold as the API server keeps it. Its fields are described in the CRD. */
@Group("penstock.dev")
@Version("v1alpha1")
@JsonDeserialize // As a bean, in place of the polymorphic reader that HasMetadata brings.
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonIgnoreProperties(ignoreUnknown = true)
public final class ThrottleHold implements HasMetadata, Namespaced {
  private static final int BYTES_WITHOUT_ID = 1000;

  @JsonInclude(JsonInclude.Include.NON_NULL)
  @JsonIgnoreProperties(ignoreUnknown = true)
  record Spec(String policy, String pool, String id, String size, @Nullable String expiresAt) {}

  @JsonInclude(JsonInclude.Include.NON_NULL)
  @JsonIgnoreProperties(ignoreUnknown = true)
  record Written(long batch, @Nullable Replaced replaced) {}

  @JsonInclude(JsonInclude.Include.NON_NULL)
  @JsonIgnoreProperties(ignoreUnknown = true)
  record Replaced(String size, @Nullable String expiresAt) {}

  private ObjectMeta metadata;
  @JsonProperty private final Spec spec;
  @JsonProperty private final @Nullable Written written;

  ThrottleHold(
      @JsonProperty("metadata") ObjectMeta metadata,
      @JsonProperty("spec") Spec spec,
      @JsonProperty("written") @Nullable Written written) {
    this.metadata = trimmed(metadata);
    this.spec = spec;
    this.written = written;
  }

  /** Drops what the API server keeps if an update leaves it out, and shares what is empty. */
  private static ObjectMeta trimmed(ObjectMeta metadata) {
    metadata.setManagedFields(null);
    metadata.setCreationTimestamp(null);
    metadata.setAdditionalProperties(Map.of());
    metadata.setLabels(Map.copyOf(metadata.getLabels()));
    metadata.setAnnotations(Map.copyOf(metadata.getAnnotations()));
    metadata.setFinalizers(List.copyOf(metadata.getFinalizers()));
    metadata.setOwnerReferences(List.copyOf(metadata.getOwnerReferences()));
    return metadata;
  }

  /** About the memory that the leader needs for this hold, here and in its ledger. */
  long bytes() {
    long added =
        Stream.of(
                metadata.getLabels(),
                metadata.getAnnotations(),
                metadata.getFinalizers(),
                metadata.getOwnerReferences())
            .filter(part -> !part.equals(Map.of()) && !part.equals(List.of()))
            .mapToLong(HeapEstimate::ofObject)
            .sum();
    return BYTES_WITHOUT_ID + 4L * spec.id().length() + added;
  }

  /** The object that makes {@code hold} of {@code current}, or of nothing. */
  static ThrottleHold writing(Hold hold, long batch, @Nullable ThrottleHold current) {
    HoldId id = hold.id();
    Instant expiry = hold.expiresAt();
    var spec =
        new Spec(
            id.pool().policy(),
            id.pool().limit(),
            id.id(),
            amount(hold.size()),
            expiry == null ? null : expiry.toString());
    if (current == null) {
      var metadata = new ObjectMetaBuilder().withName(nameOf(id)).build();
      return new ThrottleHold(metadata, spec, new Written(batch, null));
    }
    var replaced = new Replaced(current.spec.size(), current.spec.expiresAt());
    return new ThrottleHold(current.metadata, spec, new Written(batch, replaced));
  }

  /** This object as it was before its last write; null if that write created it. */
  @Nullable ThrottleHold undone() {
    Replaced before = written == null ? null : written.replaced();
    if (before == null) {
      return null;
    }
    var earlier =
        new Spec(spec.policy(), spec.pool(), spec.id(), before.size(), before.expiresAt());
    return new ThrottleHold(metadata, earlier, null);
  }

  /** The batch of the last write; 0 if there is nothing to confirm. */
  long batch() {
    return written == null ? 0 : written.batch();
  }

  /** Null if someone made or edited this object into what no call could have put. */
  @Nullable Hold hold() {
    try {
      var id = new HoldId(new LimitId(spec.policy(), spec.pool()), spec.id());
      Instant expiry = spec.expiresAt() == null ? null : Instant.parse(spec.expiresAt());
      // Under another name, the same id could count twice.
      return name().equals(nameOf(id)) ? new Hold(id, Amounts.parse(spec.size()), expiry) : null;
    } catch (IllegalArgumentException | DateTimeException e) {
      return null;
    }
  }

  /** The pool's name and 128 bits of a hash, since an id may hold anything and a name may not. */
  static String nameOf(HoldId id) {
    byte[] hash = KeyHash.sha256().digest((id.pool() + "/" + id.id()).getBytes(UTF_8));
    return id.pool().limit() + "-" + HexFormat.of().formatHex(hash, 0, 16);
  }

  /** The shortest exact spelling, for {@code kubectl get}. */
  static String amount(long size) {
    String shortest = Long.toString(size);
    for (String unit : new String[] {"K", "M", "G", "T", "Ki", "Mi", "Gi", "Ti"}) {
      long factor = Amounts.parse("1" + unit);
      String spelling = size / factor + unit;
      if (size % factor == 0 && spelling.length() < shortest.length()) {
        shortest = spelling;
      }
    }
    return shortest;
  }

  String name() {
    return metadata.getName();
  }

  String version() {
    return metadata.getResourceVersion();
  }

  @Override
  public ObjectMeta getMetadata() {
    return metadata;
  }

  @Override
  public void setMetadata(ObjectMeta metadata) {
    this.metadata = metadata;
  }

  @Override
  public void setApiVersion(String version) {
    // Fixed by the annotations.
  }
}
