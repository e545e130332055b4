#include "backend/mad/port_edit.h"

#include "backend/fabric/port.h"
#include "backend/mad/attributes.h"

#include <infiniband/mad.h>

#define NO_CHANGE 0
#define EXTENDED_SPEEDS2_ENABLED 7 /* the field's bits in its byte */
#define EXTENDED_SPEEDS2_DISABLED 6

static unsigned width_mask(unsigned widths)
{
    static const uint8_t masks[] = {
        [WIDTH_1X] = 1, [WIDTH_4X] = 2, [WIDTH_8X] = 4, [WIDTH_12X] = 8, [WIDTH_2X] = 16};
    unsigned mask = 0;

    for (Width width = WIDTH_1X; width <= WIDTH_12X; width++)
        if (widths & RATE_BIT(width))
            mask |= masks[width];
    return mask;
}

static void edit_speeds(uint8_t *data, const Port *port, unsigned speeds)
{
    const PortFacts *end_port = &port_end_port(port)->facts;
    unsigned supported = port->facts.speeds_supported ? port->facts.speeds_supported : ~0U;
    unsigned extended = speeds >> SPEED_FDR & 15;

    mad_set_field(data, 0, IB_PORT_LINK_SPEED_ENABLED_F, speeds >> SPEED_SDR & 7);
    if (!(end_port->capabilities & HAS_EXTENDED_SPEEDS))
        return;
    if (supported >> SPEED_FDR & 15)
        mad_set_field(data, 0, IB_PORT_LINK_SPEED_EXT_ENABLED_F,
                      extended ? extended : EXTENDED_SPEEDS_DISABLED);
    if (end_port->capabilities2 & HAS_EXTENDED_SPEEDS2 && supported & RATE_BIT(SPEED_XDR))
        data[EXTENDED_SPEEDS2_BYTE] |= speeds & RATE_BIT(SPEED_XDR) ? 1 : EXTENDED_SPEEDS2_DISABLED;
}

/* Fields without a value for "no change" go back as they came. That holds for a LID of 0 too: an
 * adapter may then answer with an error, but applies the rest, and is not given a made-up LID. */
void port_info_edit(uint8_t *data, const Port *port, const PortEdit *edit)
{
    static const uint8_t phys[] = {[LINK_KEEP] = NO_CHANGE,
                                   [LINK_DISABLE] = PHYS_DISABLED,
                                   [LINK_ENABLE] = PHYS_POLLING,
                                   [LINK_RETRAIN] = PHYS_POLLING};

    mad_set_field(data, 0, IB_PORT_STATE_F, NO_CHANGE);
    mad_set_field(data, 0, IB_PORT_PHYS_STATE_F, phys[edit->link]);
    mad_set_field(data, 0, IB_PORT_LINK_WIDTH_ENABLED_F, width_mask(edit->widths));
    mad_set_field(data, 0, IB_PORT_LINK_SPEED_ENABLED_F, NO_CHANGE);
    mad_set_field(data, 0, IB_PORT_LINK_SPEED_EXT_ENABLED_F, NO_CHANGE);
    data[EXTENDED_SPEEDS2_BYTE] &= ~EXTENDED_SPEEDS2_ENABLED;
    /* Sent back set, it would have a host's SA clients register again. */
    mad_set_field(data, 0, IB_PORT_CLIENT_REREG_F, 0);
    if (edit->speeds)
        edit_speeds(data, port, edit->speeds);
}

void vendor_port_info_edit(uint8_t *data, const PortEdit *edit)
{
    mad_set_field(data, 0, IB_MLNX_EXT_PORT_STATE_CHG_ENABLE_F, 1);
    mad_set_field(data, 0, IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F, edit->fdr10 == FDR10_ENABLED);
}

bool port_info_has_other_key(uint8_t *data, uint64_t key)
{
    uint64_t shown = mad_get_field64(data, 0, IB_PORT_MKEY_F);

    /* At protection level 1, a reader without the key is shown 0. */
    return shown ? shown != key : mad_get_field(data, 0, IB_PORT_MKEY_PROT_BITS_F) == 1;
}
