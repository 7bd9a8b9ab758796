#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>

#include "base/result.h"

namespace gpuward::fleet {

// PostgreSQL's client library. It is loaded only for a hub that uses it, so that nodes need not have it.
struct Libpq {
  decltype(&PQconninfoParse) parse_options = nullptr;
  decltype(&PQconninfoFree) free_options = nullptr;
  decltype(&PQconnectdbParams) connect = nullptr;
  decltype(&PQfinish) finish = nullptr;
  decltype(&PQstatus) status = nullptr;
  decltype(&PQerrorMessage) error_message = nullptr;
  decltype(&PQsetNoticeProcessor) set_notice_processor = nullptr;
  decltype(&PQsetnonblocking) set_nonblocking = nullptr;
  decltype(&PQsocket) socket = nullptr;
  decltype(&PQenterPipelineMode) enter_pipeline_mode = nullptr;
  decltype(&PQpipelineSync) pipeline_sync = nullptr;
  decltype(&PQsendPrepare) send_prepare = nullptr;
  decltype(&PQsendQueryPrepared) send_prepared = nullptr;
  decltype(&PQsendQueryParams) send_query = nullptr;
  decltype(&PQflush) flush = nullptr;
  decltype(&PQconsumeInput) consume_input = nullptr;
  decltype(&PQisBusy) is_busy = nullptr;
  decltype(&PQgetResult) get_result = nullptr;
  decltype(&PQclear) clear = nullptr;
  decltype(&PQresultStatus) result_status = nullptr;
  decltype(&PQresultErrorField) error_field = nullptr;
  decltype(&PQntuples) row_count = nullptr;
  decltype(&PQgetisnull) is_null = nullptr;
  decltype(&PQgetvalue) value = nullptr;
  decltype(&PQgetlength) length = nullptr;
};

const Result<Libpq>& libpq();

using PgConnection = std::unique_ptr<PGconn, decltype(&PQfinish)>;

// To the first of the URL's hosts that can be written to. The connection is in pipeline mode, and never blocks.
Result<PgConnection> connect_to_primary(const Libpq& pq, const std::string& url);

std::string last_error(const Libpq& pq, const PGconn* connection);  // on one line

}  // namespace gpuward::fleet
