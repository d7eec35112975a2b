package dev.penstock.operator.policies;

import dev.penstock.operator.http.HttpCall;
import dev.penstock.operator.http.HttpReply;
import dev.penstock.policy.LimitId;
import dev.penstock.policy.Policy;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;

/** What the rest of the operator needs of the pools. It runs only in the leader; thread-safe. */
public interface PoolLedger extends AutoCloseable {
  /** One pool, as its policy's status shows it. */
  record Usage(boolean paused, long items, long size) {}

  /**
   * Gives the policies now in force in a namespace, before its pods are told of them, and also when
   * none has changed. May block, and throws if the holds cannot be read.
   */
  void setPolicies(String namespace, List<Policy> inForce);

  /** Pools that are paused, themselves or from above. Never blocks. */
  Set<LimitId> paused(String namespace);

  /** A policy's pools, by name. Never blocks. */
  Map<String, Usage> usage(String namespace, String policy);

  /** Answers a call below {@code /v1/pools/} from a pod that has proved who it is. */
  CompletionStage<HttpReply> handle(String namespace, Map<String, String> podLabels, HttpCall call);

  @Override
  void close();
}
