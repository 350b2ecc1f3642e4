package org.rowmatch.flink;

import java.time.Instant;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.rowmatch.Model;
import org.rowmatch.stream.Contract;
import org.rowmatch.stream.RefusedException;
import org.slf4j.LoggerFactory;

/**
 * New rules that were accepted: when, in milliseconds, and their archive. They are a plain tuple,
 * so that a savepoint holds no class of rowmatch and opens in every later release.
 */
final class Update {
  static final TypeInformation<Tuple2<Long, byte[]>> TYPE =
      Types.TUPLE(Types.LONG, Types.PRIMITIVE_ARRAY(Types.BYTE));

  /** The one key of the broadcast state. */
  static final String LATEST = "latest";

  private Update() {}

  static MapStateDescriptor<String, Tuple2<Long, byte[]>> state() {
    return new MapStateDescriptor<>("rowmatch rules", Types.STRING, TYPE);
  }

  static Model load(Contract contract, Tuple2<Long, byte[]> update) throws RefusedException {
    return contract.load(update.f1, Instant.ofEpochMilli(update.f0));
  }

  /** The rules of a checkpoint, unless it has none or the job has since got another interface. */
  static Model restore(Contract contract, Tuple2<Long, byte[]> update) {
    try {
      return update == null ? contract.loadFirst() : load(contract, update);
    } catch (RefusedException e) {
      LoggerFactory.getLogger(FlinkRules.class)
          .warn("The job's own model serves, as the stored rules do not fit: {}", e.getMessage());
      return contract.loadFirst();
    }
  }
}
