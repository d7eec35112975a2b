package dev.penstock.engine;

import dev.penstock.engine.cost.ChargeReceipt;
import java.util.HashMap;
import java.util.Map;

/**
 * Shrinks the charges of ended requests to receipts, from which late costs can be charged. Requests
 * that ended alike, as most of one key's do, get the same receipt. Not thread-safe.
 */
public final class LateCharges {
  private static final int RECEIPT_BYTES = 56;

  // A digest costs a SHA-256, so receipts are looked up without theirs.
  private final Map<ChargeReceipt, ChargeReceipt> withDigest = new HashMap<>();
  private long bytes;

  /** Goes on from a receipt. Once the result is charged, the receipt is out of date. */
  public static RequestCharges reopen(ChargeReceipt receipt) {
    return new RequestCharges(receipt);
  }

  /** The request must have ended, and {@code charges} must not be used again. */
  public ChargeReceipt receiptOf(RequestCharges charges) {
    return withDigest.computeIfAbsent(
        charges.receipt(false),
        first -> {
          for (ChargeReceipt receipt = first; receipt != null; receipt = receipt.next()) {
            bytes += RECEIPT_BYTES;
          }
          return charges.receipt(true);
        });
  }

  /** The memory that the receipts made so far take, for as long as they are kept. */
  public long bytes() {
    return bytes;
  }
}
