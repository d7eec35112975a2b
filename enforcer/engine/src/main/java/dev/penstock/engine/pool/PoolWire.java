package dev.penstock.engine.pool;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.penstock.policy.LimitId;
import dev.penstock.wire.Json;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Calls and answers between a pod and the operator, as JSON.
 *
 * <p>A call can outlive its caller's patience, in the socket of a frozen replica for one. If a
 * stale delete then ran after a newer put, it would lose an acknowledged hold. So a call carries
 * the time by which it must arrive. That time is on the operator's clock, which every reply tells.
 */
public final class PoolWire {
  public static final String PATH = "/v1/pools/calls";

  private static final int VERSION = 1;

  private PoolWire() {}

  public record Request(PoolCall call, Instant arriveBy) {
    public byte[] encode() {
      return Json.object(
          out -> {
            out.writeNumberField("version", VERSION);
            out.writeStringField("arriveBy", arriveBy.toString());
            writeCall(out, call);
          });
    }

    /** Throws {@link IllegalArgumentException} with the field and the cause. */
    public static Request decode(byte[] bytes) {
      Json json = Json.parse(bytes);
      json.requireVersion(VERSION);
      return new Request(readCall(json), json.time("arriveBy"));
    }
  }

  /**
   * What the operator sends back.
   *
   * @param answer null if the call came too late, and was dropped
   */
  public record Reply(@Nullable PoolAnswer answer, Instant sentAt) {
    public byte[] encode() {
      return Json.object(
          out -> {
            out.writeNumberField("version", VERSION);
            out.writeStringField("sentAt", sentAt.toString());
            if (answer != null) {
              writeAnswer(out, answer);
            }
          });
    }

    /** Throws {@link IllegalArgumentException} with the field and the cause. */
    public static Reply decode(byte[] bytes) {
      Json json = Json.parse(bytes);
      json.requireVersion(VERSION);
      return new Reply(json.has("answer") ? readAnswer(json) : null, json.time("sentAt"));
    }
  }

  private static void writeCall(JsonGenerator out, PoolCall call) throws IOException {
    writePool(out, call.pool());
    out.writeNumberField("waitMillis", call.patience().toMillis());
    if (call instanceof PoolCall.Put put) {
      out.writeStringField("call", "put");
      out.writeStringField("id", put.id());
      out.writeNumberField("size", put.size());
      out.writeBooleanField("force", put.force());
      if (put.ttl() != null) {
        out.writeNumberField("ttlMillis", put.ttl().toMillis());
      }
    } else if (call instanceof PoolCall.Delete delete) {
      out.writeStringField("call", "delete");
      out.writeStringField("id", delete.id());
    } else {
      out.writeStringField("call", "get");
    }
  }

  private static PoolCall readCall(Json json) {
    LimitId pool = readPool(json);
    Duration patience = Duration.ofMillis(json.count("waitMillis"));
    Duration ttl = json.has("ttlMillis") ? Duration.ofMillis(json.count("ttlMillis")) : null;
    return switch (json.text("call")) {
      case "put" ->
          new PoolCall.Put(
              pool, json.text("id"), json.count("size"), ttl, json.flag("force"), patience);
      case "delete" -> new PoolCall.Delete(pool, json.text("id"));
      case "get" -> new PoolCall.Get(pool, patience);
      default -> throw new IllegalArgumentException("call: is not a known value");
    };
  }

  private static void writeAnswer(JsonGenerator out, PoolAnswer answer) throws IOException {
    if (answer instanceof PoolAnswer.Held held) {
      out.writeStringField("answer", "held");
      out.writeBooleanField("created", held.created());
      writeObjectors(out, held.objectors());
    } else if (answer instanceof PoolAnswer.Usage usage) {
      out.writeStringField("answer", "usage");
      out.writeBooleanField("paused", usage.paused());
      out.writeNumberField("items", usage.items());
      out.writeNumberField("size", usage.size());
    } else if (answer instanceof PoolAnswer.Refused refused) {
      out.writeStringField("answer", "refused");
      out.writeStringField("cause", refused.cause().name());
      out.writeStringField("detail", refused.detail());
      writeObjectors(out, refused.objectors());
    } else {
      out.writeStringField("answer", "released");
    }
  }

  private static PoolAnswer readAnswer(Json json) {
    List<LimitId> objectors = json.objects("objectors", PoolWire::readPool);
    return switch (json.text("answer")) {
      case "held" -> new PoolAnswer.Held(json.flag("created"), objectors);
      case "released" -> new PoolAnswer.Released();
      case "usage" ->
          new PoolAnswer.Usage(json.flag("paused"), json.count("items"), json.count("size"));
      case "refused" ->
          new PoolAnswer.Refused(
              json.choice("cause", PoolAnswer.Cause.values(), Enum::name),
              json.text("detail"),
              objectors);
      default -> throw new IllegalArgumentException("answer: is not a known value");
    };
  }

  private static void writeObjectors(JsonGenerator out, List<LimitId> pools) throws IOException {
    out.writeArrayFieldStart("objectors");
    for (LimitId pool : pools) {
      out.writeStartObject();
      writePool(out, pool);
      out.writeEndObject();
    }
    out.writeEndArray();
  }

  private static void writePool(JsonGenerator out, LimitId pool) throws IOException {
    out.writeStringField("policy", pool.policy());
    out.writeStringField("limit", pool.limit());
  }

  private static LimitId readPool(Json json) {
    return new LimitId(json.text("policy"), json.text("limit"));
  }
}
