package dev.penstock.policy;

/** Names a limit within a namespace. */
public record LimitId(String policy, String limit) {
  @Override
  public String toString() {
    return policy + "/" + limit;
  }
}
